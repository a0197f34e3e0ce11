# A plain Prometheus rule file. The label "namespace" is the operator's, and is kept for routing.
groups:
  - name: forgefleet
    rules:
      # Shards are counted, because resharding changes their names. The window keeps a long
      # rollout silent, in which some shard or other is always between two scrapes.
      - alert: ForgefleetShardUnheld
        expr: |
          max by (namespace) (forgefleet_pool_shards)
          - (
            count by (namespace) (count by (namespace, shard) (last_over_time(forgefleet_shard_held[2m])))
            or 0 * max by (namespace) (forgefleet_pool_shards)
          ) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Some shards have no holder.
          description: "Shards without a holder: {{ $value }}. Their resources are not reconciled."
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetshardunheld

      # A pod that two jobs scrape counts once. The window drops a former holder's series
      # that was never marked stale, as happens when Prometheus restarts.
      - alert: ForgefleetShardHeldTwice
        expr: |
          count by (namespace, shard) (
            count by (namespace, shard, instance) (forgefleet_shard_held and last_over_time(forgefleet_shard_held[2m]))
          ) > 1
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: A shard has more than one holder.
          description: "{{ $value }} replicas hold shard {{ $labels.shard }}, and may undo each other's writes."
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetshardheldtwice

      - alert: ForgefleetAbsent
        expr: absent(forgefleet_pool_shards)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica reports metrics.
          description: Either nothing is reconciled, or Prometheus cannot scrape the fleet and no other alert can fire.
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetabsent

      # The histogram knows only of edits that have ended, hence the backlog.
      - alert: ForgefleetEditsSlow
        expr: |
          max by (namespace) (forgefleet_backlog_oldest_wait_seconds{class="edit"}) > 30
          or
          histogram_quantile(0.9, sum by (namespace, le) (rate(forgefleet_edit_latency_seconds_bucket[5m]))) > 30
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Edits are slow to reach Forgejo.
          description: Edits have been waiting or taking more than 30 seconds for 10 minutes.
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleeteditsslow

      # Each instance may have its own resync period, so no one age of a verification is too old.
      # These three signs hold for any period.
      - alert: ForgefleetResyncBehind
        expr: |
          max by (namespace) (forgefleet_backlog_oldest_wait_seconds{class="resync"}) > 300
          or
          max by (namespace) (forgefleet_resync_period_multiplier) > 1
          or
          max by (namespace) (forgefleet_resync_paused) == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Drift is found later than the resync period promises.
          description: For 30 minutes resyncs have been overdue, stretched to fit a budget, or paused by maxDegraded.
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetresyncbehind

      - alert: ForgefleetBudgetExhausted
        expr: |
          sum by (namespace, server) (rate(forgefleet_budget_wait_seconds_count[5m]))
          / max by (namespace, server) (forgefleet_budget_limit_qps)
          > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A server's request budget is used up.
          description: "The fleet uses {{ $value | humanizePercentage }} of its budget for {{ $labels.server }}."
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetbudgetexhausted

      - alert: ForgefleetInstanceDown
        expr: max by (namespace, forgejo_instance) (forgefleet_instance_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A Forgejo instance cannot be used.
          description: "The ForgejoInstance {{ $labels.forgejo_instance }} fails its check, so its resources are not reconciled."
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetinstancedown

      - alert: ForgefleetReplicaCutOff
        expr: max by (namespace, pod, server) (forgefleet_cut_off) == 1
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: One replica cannot reach a Forgejo server.
          description: "Pod {{ $labels.pod }} gets no answer from {{ $labels.server }}, although other replicas do."
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetreplicacutoff

      # What a process counts before its first scrape shows as no increase, so a young process's
      # whole count is taken as new. The subquery keeps that finding if the process ends.
      - alert: ForgefleetRepositoryFoundPublic
        expr: |
          count by (namespace) (
            increase(forgefleet_repositories_found_public_total[30m]) > 0
            or last_over_time((forgefleet_repositories_found_public_total > 0 and time() - process_start_time_seconds < 600)[30m:15s])
          )
        labels:
          severity: critical
        annotations:
          summary: A repository that should be private was found public.
          description: Its contents may have been read. The resources' Events name the repository.
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetrepositoryfoundpublic

      # An audit is expected to find violations. The window bridges a move of the standards' slot.
      - alert: ForgefleetStandardViolated
        expr: |
          max by (namespace, standard) (max_over_time(forgefleet_standard_repositories{mode="Enforce", state="violating"}[3m])) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Repositories stay out of line with an enforced standard.
          description: 'For an hour, repositories have violated the standard {{ $labels.standard }}, or could not be checked.'
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetstandardviolated

      # The window bridges a shard's move, during which no replica reports its resources. While every
      # instance is paused or down, the teams can do nothing, and ForgefleetInstanceDown tells of an outage.
      - alert: ForgefleetResourcesNotReady
        expr: |
          max by (namespace, object_namespace, kind) (max_over_time(forgefleet_objects_not_ready{kind!="ForgejoInstance"}[3m])) > 0
          unless on (namespace) (
            forgefleet_objects_not_ready{kind="ForgejoInstance"}
            unless on (namespace) max_over_time(forgefleet_instance_up[5m]) == 1
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Resources stay not Ready.
          description: 'Resources of the kind {{ $labels.kind }}{{ with $labels.object_namespace }} in the namespace {{ . }}{{ end }} have not been Ready for 30 minutes.'
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetresourcesnotready

      # What matters is that it keeps coming back: one bulk change by hand may drift any number of objects.
      - alert: ForgefleetRepeatedDrift
        expr: sum by (namespace, kind) (increase(forgefleet_drift_corrections_total[20m])) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Something keeps changing managed objects in Forgejo.
          description: "Objects of the kind {{ $labels.kind }} have been put back at least every 20 minutes for an hour."
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetrepeateddrift

      # Each resync of a held resource counts again. A series that has just appeared shows no increase yet.
      - alert: ForgefleetDeletionsHeld
        expr: |
          count by (namespace) (
            increase(forgefleet_reconciles_total{reason="DeletionHeld"}[30m]) > 0
            or forgefleet_reconciles_total{reason="DeletionHeld"} unless forgefleet_reconciles_total{reason="DeletionHeld"} offset 30m
          )
        labels:
          severity: warning
        annotations:
          summary: The brake on mass deletion is holding deletions.
          description: An instance or a namespace has had more deletions than its maxDeletionsPerHour, and the rest wait to be released.
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetdeletionsheld

      # To last for two windows takes three separate failures, or more moves than a rollout makes.
      - alert: ForgefleetHandoversFlapping
        expr: |
          sum by (namespace) (increase(forgefleet_handovers_total{cause=~"failure|resumed"}[15m])) > 0
          or
          sum by (namespace) (increase(forgefleet_handovers_total[15m])) > max by (namespace) (forgefleet_pool_shards)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Shards keep changing hands.
          description: For 30 minutes replicas have kept failing, missing heartbeats, or coming and going.
          runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleethandoversflapping
