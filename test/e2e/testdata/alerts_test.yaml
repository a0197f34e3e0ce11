# Run with: promtool test rules test/e2e/testdata/alerts_test.yaml
# Samples are a minute apart. "1x9" is ten samples, and "_x9" is nine missing ones.
rule_files:
  - ../../../charts/forgefleet/alerts/rules.yaml
evaluation_interval: 1m

tests:
  - name: ShardUnheld fires when one shard stays without a holder
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 2x20
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: 1x20
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="128-255"}'
        values: 1x5 stale
    alert_rule_test:
      - {eval_time: 9m, alertname: ForgefleetShardUnheld, exp_alerts: []}
      - eval_time: 10m
        alertname: ForgefleetShardUnheld
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ff}
            exp_annotations:
              summary: Some shards have no holder.
              description: "Shards without a holder: 1. Their resources are not reconciled."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetshardunheld

  - name: ShardUnheld fires when no shard is held
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 2x20
    alert_rule_test:
      - {eval_time: 1m, alertname: ForgefleetShardUnheld, exp_alerts: []}
      - eval_time: 2m
        alertname: ForgefleetShardUnheld
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ff}
            exp_annotations:
              summary: Some shards have no holder.
              description: "Shards without a holder: 2. Their resources are not reconciled."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetshardunheld

  - name: ShardUnheld is silent when a shard is back after three minutes
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 2x20
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: 1x20
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="128-255"}'
        values: 1x5 stale _x2 1x11
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetShardUnheld", alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []

  - name: ShardUnheld is silent when shards take turns at being between scrapes
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 2x11
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="128-255"}'
        values: 1 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetShardUnheld", alertstate="firing"}[11m])
        eval_time: 11m
        exp_samples: []

  - name: ShardHeldTwice fires when two replicas keep a shard
    interval: 1m
    input_series:
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: 1x10
      - series: 'forgefleet_shard_held{namespace="ff", instance="b", shard="000-127"}'
        values: 1x10
    alert_rule_test:
      - {eval_time: 2m, alertname: ForgefleetShardHeldTwice, exp_alerts: []}
      - eval_time: 3m
        alertname: ForgefleetShardHeldTwice
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ff, shard: "000-127"}
            exp_annotations:
              summary: A shard has more than one holder.
              description: "2 replicas hold shard 000-127, and may undo each other's writes."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetshardheldtwice

  - name: ShardHeldTwice is silent when scrapes see both sides of a handover
    interval: 1m
    input_series:
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: 1x6 stale
      - series: 'forgefleet_shard_held{namespace="ff", instance="b", shard="000-127"}'
        values: _x5 1x15
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetShardHeldTwice", alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []

  - name: ShardHeldTwice is silent when the former holder's series is never marked stale
    interval: 1m
    input_series:
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: 1x5
      - series: 'forgefleet_shard_held{namespace="ff", instance="b", shard="000-127"}'
        values: _x6 1x14
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetShardHeldTwice", alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []

  - name: ShardHeldTwice is silent when two jobs scrape one pod
    interval: 1m
    input_series:
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127", job="one"}'
        values: 1x10
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127", job="two"}'
        values: 1x10
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetShardHeldTwice", alertstate="firing"}[10m])
        eval_time: 10m
        exp_samples: []

  - name: Absent fires when the last replica has gone
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 2x4 stale
    alert_rule_test:
      - {eval_time: 9m, alertname: ForgefleetAbsent, exp_alerts: []}
      - eval_time: 10m
        alertname: ForgefleetAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica reports metrics.
              description: "Either nothing is reconciled, or Prometheus cannot scrape the fleet and no other alert can fire."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetabsent

  - name: Absent is silent when the only replica is replaced within four minutes
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 2x4 stale
      - series: 'forgefleet_pool_shards{namespace="ff", instance="b"}'
        values: _x9 2x11
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetAbsent", alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []

  - name: EditsSlow fires when more than a tenth of edits take over 30 s
    interval: 1m
    input_series:
      - series: 'forgefleet_edit_latency_seconds_bucket{namespace="ff", instance="a", kind="ForgejoRepository", le="30"}'
        values: 0+80x30
      - series: 'forgefleet_edit_latency_seconds_bucket{namespace="ff", instance="a", kind="ForgejoRepository", le="60"}'
        values: 0+100x30
      - series: 'forgefleet_edit_latency_seconds_bucket{namespace="ff", instance="a", kind="ForgejoRepository", le="+Inf"}'
        values: 0+100x30
    alert_rule_test:
      - {eval_time: 10m, alertname: ForgefleetEditsSlow, exp_alerts: []}
      - eval_time: 11m
        alertname: ForgefleetEditsSlow
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Edits are slow to reach Forgejo.
              description: "Edits have been waiting or taking more than 30 seconds for 10 minutes."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleeteditsslow

  - name: EditsSlow fires when edits are stuck and none completes
    interval: 1m
    input_series:
      - series: 'forgefleet_backlog_oldest_wait_seconds{namespace="ff", instance="a", shard="000-127", class="edit"}'
        values: 0+60x30
      - series: 'forgefleet_edit_latency_seconds_bucket{namespace="ff", instance="a", kind="ForgejoRepository", le="30"}'
        values: 7x30
      - series: 'forgefleet_edit_latency_seconds_bucket{namespace="ff", instance="a", kind="ForgejoRepository", le="+Inf"}'
        values: 7x30
    alert_rule_test:
      - {eval_time: 10m, alertname: ForgefleetEditsSlow, exp_alerts: []}
      - eval_time: 11m
        alertname: ForgefleetEditsSlow
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Edits are slow to reach Forgejo.
              description: "Edits have been waiting or taking more than 30 seconds for 10 minutes."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleeteditsslow

  - name: EditsSlow fires when edits are stuck and none has ever completed
    interval: 1m
    input_series:
      - series: 'forgefleet_backlog_oldest_wait_seconds{namespace="ff", instance="a", shard="000-127", class="edit"}'
        values: 0+60x30
    alert_rule_test:
      - {eval_time: 10m, alertname: ForgefleetEditsSlow, exp_alerts: []}
      - eval_time: 11m
        alertname: ForgefleetEditsSlow
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Edits are slow to reach Forgejo.
              description: "Edits have been waiting or taking more than 30 seconds for 10 minutes."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleeteditsslow

  - name: EditsSlow is silent when a twentieth of edits are slow
    interval: 1m
    input_series:
      - series: 'forgefleet_edit_latency_seconds_bucket{namespace="ff", instance="a", kind="ForgejoRepository", le="30"}'
        values: 0+95x30
      - series: 'forgefleet_edit_latency_seconds_bucket{namespace="ff", instance="a", kind="ForgejoRepository", le="60"}'
        values: 0+100x30
      - series: 'forgefleet_edit_latency_seconds_bucket{namespace="ff", instance="a", kind="ForgejoRepository", le="+Inf"}'
        values: 0+100x30
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetEditsSlow", alertstate="firing"}[30m])
        eval_time: 30m
        exp_samples: []

  - name: EditsSlow is silent when a burst drains in eight minutes, or only retries wait
    interval: 1m
    input_series:
      - series: 'forgefleet_backlog_oldest_wait_seconds{namespace="ff", instance="a", shard="000-127", class="edit"}'
        values: 0+60x8 0x21
      - series: 'forgefleet_backlog_oldest_wait_seconds{namespace="ff", instance="a", shard="000-127", class="retry"}'
        values: 0+60x30
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetEditsSlow", alertstate="firing"}[30m])
        eval_time: 30m
        exp_samples: []

  - name: ResyncBehind fires when resyncs wait for over five minutes
    interval: 1m
    input_series:
      - series: 'forgefleet_backlog_oldest_wait_seconds{namespace="ff", instance="a", shard="000-127", class="resync"}'
        values: 301x40
    alert_rule_test:
      - {eval_time: 29m, alertname: ForgefleetResyncBehind, exp_alerts: []}
      - eval_time: 30m
        alertname: ForgefleetResyncBehind
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Drift is found later than the resync period promises.
              description: "For 30 minutes resyncs have been overdue, stretched to fit a budget, or paused by maxDegraded."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetresyncbehind

  - name: ResyncBehind fires when the period stays multiplied
    interval: 1m
    input_series:
      - series: 'forgefleet_resync_period_multiplier{namespace="ff", instance="a", server="https://git.example.com"}'
        values: 2x40
    alert_rule_test:
      - {eval_time: 29m, alertname: ForgefleetResyncBehind, exp_alerts: []}
      - eval_time: 30m
        alertname: ForgefleetResyncBehind
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Drift is found later than the resync period promises.
              description: "For 30 minutes resyncs have been overdue, stretched to fit a budget, or paused by maxDegraded."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetresyncbehind

  - name: ResyncBehind fires when resync stays paused
    interval: 1m
    input_series:
      - series: 'forgefleet_resync_paused{namespace="ff", instance="a"}'
        values: 1x40
    alert_rule_test:
      - {eval_time: 29m, alertname: ForgefleetResyncBehind, exp_alerts: []}
      - eval_time: 30m
        alertname: ForgefleetResyncBehind
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Drift is found later than the resync period promises.
              description: "For 30 minutes resyncs have been overdue, stretched to fit a budget, or paused by maxDegraded."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetresyncbehind

  - name: ResyncBehind is silent for a long period that is kept
    interval: 1m
    input_series:
      - series: 'forgefleet_backlog_oldest_wait_seconds{namespace="ff", instance="a", shard="000-127", class="resync"}'
        values: 290x60
      - series: 'forgefleet_oldest_verification_age_seconds{namespace="ff", instance="a", shard="000-127"}'
        values: 5400x60
      - series: 'forgefleet_resync_period_multiplier{namespace="ff", instance="a", server="https://git.example.com"}'
        values: 1x60
      - series: 'forgefleet_resync_paused{namespace="ff", instance="a"}'
        values: 0x60
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetResyncBehind", alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: ResyncBehind is silent for an overload that passes
    interval: 1m
    input_series:
      - series: 'forgefleet_resync_period_multiplier{namespace="ff", instance="a", server="https://git.example.com"}'
        values: 4x25 1x34
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetResyncBehind", alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: BudgetExhausted fires when replicas and classes together reach the cap
    interval: 1m
    input_series:
      - series: 'forgefleet_budget_limit_qps{namespace="ff", instance="a", server="https://git.example.com"}'
        values: 10x40
      - series: 'forgefleet_budget_limit_qps{namespace="ff", instance="b", server="https://git.example.com"}'
        values: 10x40
      - series: 'forgefleet_budget_wait_seconds_count{namespace="ff", instance="a", server="https://git.example.com", class="edit"}'
        values: 0+300x40
      - series: 'forgefleet_budget_wait_seconds_count{namespace="ff", instance="b", server="https://git.example.com", class="resync"}'
        values: 0+270x40
    alert_rule_test:
      - {eval_time: 19m, alertname: ForgefleetBudgetExhausted, exp_alerts: []}
      - eval_time: 20m
        alertname: ForgefleetBudgetExhausted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff, server: "https://git.example.com"}
            exp_annotations:
              summary: A server's request budget is used up.
              description: "The fleet uses 95% of its budget for https://git.example.com."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetbudgetexhausted

  - name: BudgetExhausted is silent at 85 % of the cap
    interval: 1m
    input_series:
      - series: 'forgefleet_budget_limit_qps{namespace="ff", instance="a", server="https://git.example.com"}'
        values: 10x40
      - series: 'forgefleet_budget_limit_qps{namespace="ff", instance="b", server="https://git.example.com"}'
        values: 10x40
      - series: 'forgefleet_budget_wait_seconds_count{namespace="ff", instance="a", server="https://git.example.com", class="edit"}'
        values: 0+300x40
      - series: 'forgefleet_budget_wait_seconds_count{namespace="ff", instance="b", server="https://git.example.com", class="resync"}'
        values: 0+210x40
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetBudgetExhausted", alertstate="firing"}[40m])
        eval_time: 40m
        exp_samples: []

  - name: BudgetExhausted is silent for ten minutes at the cap
    interval: 1m
    input_series:
      - series: 'forgefleet_budget_limit_qps{namespace="ff", instance="a", server="https://git.example.com"}'
        values: 10x40
      - series: 'forgefleet_budget_limit_qps{namespace="ff", instance="b", server="https://git.example.com"}'
        values: 10x40
      - series: 'forgefleet_budget_wait_seconds_count{namespace="ff", instance="a", server="https://git.example.com", class="edit"}'
        values: 0+600x10 6000x29
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetBudgetExhausted", alertstate="firing"}[40m])
        eval_time: 40m
        exp_samples: []

  - name: InstanceDown fires once for an instance, across a change of replicas
    interval: 1m
    input_series:
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 0x2 stale
      - series: 'forgefleet_instance_up{namespace="ff", instance="b", forgejo_instance="main"}'
        values: _x2 0x10
      - series: 'forgefleet_instance_up{namespace="ff", instance="b", forgejo_instance="other"}'
        values: 1x12
    alert_rule_test:
      - {eval_time: 4m, alertname: ForgefleetInstanceDown, exp_alerts: []}
      - eval_time: 5m
        alertname: ForgefleetInstanceDown
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ff, forgejo_instance: main}
            exp_annotations:
              summary: A Forgejo instance cannot be used.
              description: "The ForgejoInstance main fails its check, so its resources are not reconciled."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetinstancedown

  - name: InstanceDown is silent when the server restarts
    interval: 1m
    input_series:
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 1x2 0x3 1x10
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetInstanceDown", alertstate="firing"}[15m])
        eval_time: 15m
        exp_samples: []

  - name: InstanceDown is silent when the instance is paused
    interval: 1m
    input_series:
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 0x3 stale
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetInstanceDown", alertstate="firing"}[15m])
        eval_time: 15m
        exp_samples: []

  - name: DeletionsHeld fires at the first, lasts while they are resynced, and ends after a release
    interval: 1m
    input_series:
      - series: 'forgefleet_reconciles_total{namespace="ff", instance="a", kind="ForgejoRepository", reason="DeletionHeld"}'
        values: _x40 7x19 14x19 21x60
      - series: 'forgefleet_reconciles_total{namespace="ff", instance="a", kind="ForgejoRepository", reason="Deleted"}'
        values: 0+1x140
    alert_rule_test:
      - {eval_time: 39m, alertname: ForgefleetDeletionsHeld, exp_alerts: []}
      - eval_time: 41m
        alertname: ForgefleetDeletionsHeld
        exp_alerts: &held
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: The brake on mass deletion is holding deletions.
              description: An instance or a namespace has had more deletions than its maxDeletionsPerHour, and the rest wait to be released.
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetdeletionsheld
      - {eval_time: 95m, alertname: ForgefleetDeletionsHeld, exp_alerts: *held}
      - {eval_time: 115m, alertname: ForgefleetDeletionsHeld, exp_alerts: []}

  - name: StandardViolated fires after an hour, across a move, and neither for an audit nor for a rollout
    interval: 1m
    input_series:
      - series: 'forgefleet_standard_repositories{namespace="ff", instance="a", standard="baseline", mode="Enforce", state="violating"}'
        values: 2x30 stale
      - series: 'forgefleet_standard_repositories{namespace="ff", instance="b", standard="baseline", mode="Enforce", state="violating"}'
        values: _x32 2x40 0x20
      - series: 'forgefleet_standard_repositories{namespace="ff", instance="a", standard="next", mode="Audit", state="violating"}'
        values: 9x90
      - series: 'forgefleet_standard_repositories{namespace="ff", instance="a", standard="labels", mode="Enforce", state="pending"}'
        values: 9x90
    alert_rule_test:
      - {eval_time: 59m, alertname: ForgefleetStandardViolated, exp_alerts: []}
      - eval_time: 61m
        alertname: ForgefleetStandardViolated
        exp_alerts:
          - exp_labels: {namespace: ff, standard: baseline, severity: warning}
            exp_annotations:
              summary: Repositories stay out of line with an enforced standard.
              description: For an hour, repositories have violated the standard baseline, or could not be checked.
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetstandardviolated
      - {eval_time: 80m, alertname: ForgefleetStandardViolated, exp_alerts: []}

  - name: RepositoryFoundPublic fires at one increase, and ends half an hour later
    interval: 1m
    input_series:
      - series: 'forgefleet_repositories_found_public_total{namespace="ff", instance="a"}'
        values: 0x19 1x60
      - series: 'process_start_time_seconds{namespace="ff", instance="a"}'
        values: 0x80
    alert_rule_test:
      - {eval_time: 19m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: []}
      - eval_time: 20m
        alertname: ForgefleetRepositoryFoundPublic
        exp_alerts: &public
          - exp_labels: {severity: critical, namespace: ff}
            exp_annotations:
              summary: A repository that should be private was found public.
              description: Its contents may have been read. The resources' Events name the repository.
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetrepositoryfoundpublic
      - {eval_time: 45m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: *public}
      - {eval_time: 51m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: []}

  - name: RepositoryFoundPublic fires for what a new pod found before its first scrape, and outlasts the pod
    interval: 1m
    input_series:
      - series: 'forgefleet_repositories_found_public_total{namespace="ff", instance="b"}'
        values: _x20 1 stale
      - series: 'process_start_time_seconds{namespace="ff", instance="b"}'
        values: _x20 1170 stale
    alert_rule_test:
      - {eval_time: 19m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: []}
      - {eval_time: 20m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: *public}
      - {eval_time: 45m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: *public}
      - {eval_time: 52m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: []}

  - name: RepositoryFoundPublic fires when a restarted replica is back at its former count by the next scrape
    interval: 1m
    input_series:
      - series: 'forgefleet_repositories_found_public_total{namespace="ff", instance="a"}'
        values: 1x120
      - series: 'process_start_time_seconds{namespace="ff", instance="a"}'
        values: 0x59 3570x60
    alert_rule_test:
      - {eval_time: 59m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: []}
      - {eval_time: 60m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: *public}
      - {eval_time: 101m, alertname: ForgefleetRepositoryFoundPublic, exp_alerts: []}

  - name: RepositoryFoundPublic is silent for an old count that Prometheus first sees, a restart and a new pod
    interval: 1m
    input_series:
      - series: 'forgefleet_repositories_found_public_total{namespace="ff", instance="a"}'
        values: _x20 3x19 0x40
      - series: 'process_start_time_seconds{namespace="ff", instance="a"}'
        values: _x20 0x19 2370x40
      - series: 'forgefleet_repositories_found_public_total{namespace="ff", instance="b"}'
        values: _x50 0x30
      - series: 'process_start_time_seconds{namespace="ff", instance="b"}'
        values: _x50 2970x30
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetRepositoryFoundPublic", alertstate="firing"}[80m])
        eval_time: 80m
        exp_samples: []

  - name: ResourcesNotReady fires for one namespace although its shard moves, and ends once all are Ready
    interval: 1m
    input_series:
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", object_namespace="team-a", kind="ForgejoRepository"}'
        values: 2x14 stale
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="b", object_namespace="team-a", kind="ForgejoRepository"}'
        values: _x17 2x23 stale
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", object_namespace="team-b", kind="ForgejoRepository"}'
        values: _x20 1x15 stale
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 1x60
    alert_rule_test:
      - {eval_time: 29m, alertname: ForgefleetResourcesNotReady, exp_alerts: []}
      - eval_time: 30m
        alertname: ForgefleetResourcesNotReady
        exp_alerts: &unready
          - exp_labels: {severity: warning, namespace: ff, object_namespace: team-a, kind: ForgejoRepository}
            exp_annotations:
              summary: Resources stay not Ready.
              description: Resources of the kind ForgejoRepository in the namespace team-a have not been Ready for 30 minutes.
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetresourcesnotready
      - {eval_time: 44m, alertname: ForgefleetResourcesNotReady, exp_alerts: []}

  - name: ResourcesNotReady fires when there is no instance at all
    interval: 1m
    input_series:
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", object_namespace="team-a", kind="ForgejoRepository"}'
        values: 1x30
    alert_rule_test:
      - {eval_time: 30m, alertname: ForgefleetResourcesNotReady, exp_alerts: *unready}

  - name: ResourcesNotReady fires although the server restarts meanwhile
    interval: 1m
    input_series:
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", object_namespace="team-a", kind="ForgejoRepository"}'
        values: 1x30
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", kind="ForgejoInstance"}'
        values: _x10 1x2 stale
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 1x9 0x2 1x17
    alert_rule_test:
      - {eval_time: 30m, alertname: ForgefleetResourcesNotReady, exp_alerts: *unready}

  - name: ResourcesNotReady fires while another instance is paused, but not for that instance
    interval: 1m
    input_series:
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", object_namespace="team-a", kind="ForgejoRepository"}'
        values: 1x30
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", kind="ForgejoInstance"}'
        values: 1x30
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 1x30
    alert_rule_test:
      - {eval_time: 30m, alertname: ForgefleetResourcesNotReady, exp_alerts: *unready}

  - name: ResourcesNotReady fires without a team for a cluster-scoped kind
    interval: 1m
    input_series:
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", kind="ForgejoNamespacePolicy"}'
        values: 1x30
    alert_rule_test:
      - eval_time: 30m
        alertname: ForgefleetResourcesNotReady
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff, kind: ForgejoNamespacePolicy}
            exp_annotations:
              summary: Resources stay not Ready.
              description: Resources of the kind ForgejoNamespacePolicy have not been Ready for 30 minutes.
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetresourcesnotready

  - name: ResourcesNotReady is silent for resources that come and go
    interval: 1m
    input_series:
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", object_namespace="team-a", kind="ForgejoRepository"}'
        values: 1x19 stale _x9 5x19 stale
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 1x70
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetResourcesNotReady", alertstate="firing"}[70m])
        eval_time: 70m
        exp_samples: []

  - name: ResourcesNotReady is silent while the only instance is paused, and as its resources catch up
    interval: 1m
    input_series:
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", object_namespace="team-a", kind="ForgejoRepository"}'
        values: _x5 40x59 20x4 stale
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", kind="ForgejoInstance"}'
        values: _x5 1x59 stale
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 1x4 stale _x59 1x25
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetResourcesNotReady", alertstate="firing"}[90m])
        eval_time: 90m
        exp_samples: []

  - name: ResourcesNotReady is silent while the only instance is down
    interval: 1m
    input_series:
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", object_namespace="team-a", kind="ForgejoRepository"}'
        values: _x5 3x55
      - series: 'forgefleet_objects_not_ready{namespace="ff", instance="a", kind="ForgejoInstance"}'
        values: _x5 1x55
      - series: 'forgefleet_instance_up{namespace="ff", instance="a", forgejo_instance="main"}'
        values: 1x4 0x55
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetResourcesNotReady", alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: RepeatedDrift fires when an object is put back every ten minutes, across a rollout
    interval: 1m
    input_series:
      - series: 'forgefleet_drift_corrections_total{namespace="ff", instance="a", kind="ForgejoRepository"}'
        values: 0x9 1x9 2x9 3x9 stale
      - series: 'forgefleet_drift_corrections_total{namespace="ff", instance="b", kind="ForgejoRepository"}'
        values: _x35 0x4 1x9 2x9 3x9 4x9
    alert_rule_test:
      - {eval_time: 69m, alertname: ForgefleetRepeatedDrift, exp_alerts: []}
      - eval_time: 70m
        alertname: ForgefleetRepeatedDrift
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff, kind: ForgejoRepository}
            exp_annotations:
              summary: Something keeps changing managed objects in Forgejo.
              description: "Objects of the kind ForgejoRepository have been put back at least every 20 minutes for an hour."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetrepeateddrift

  - name: RepeatedDrift is silent for one bulk change
    interval: 1m
    input_series:
      - series: 'forgefleet_drift_corrections_total{namespace="ff", instance="a", kind="ForgejoRepository"}'
        values: 0x4 0+100x5 500x89
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetRepeatedDrift", alertstate="firing"}[100m])
        eval_time: 100m
        exp_samples: []

  - name: RepeatedDrift is silent when a restart resets the counter
    interval: 1m
    input_series:
      - series: 'forgefleet_drift_corrections_total{namespace="ff", instance="a", kind="ForgejoRepository"}'
        values: 40x29 0x70
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetRepeatedDrift", alertstate="firing"}[100m])
        eval_time: 100m
        exp_samples: []

  - name: HandoversFlapping fires when a replica fails every ten minutes
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 32x60
      - series: 'forgefleet_handovers_total{namespace="ff", instance="a", cause="failure"}'
        values: 0x9 4x9 8x9 12x9 16x9 20x9
    alert_rule_test:
      - {eval_time: 39m, alertname: ForgefleetHandoversFlapping, exp_alerts: []}
      - eval_time: 40m
        alertname: ForgefleetHandoversFlapping
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Shards keep changing hands.
              description: "For 30 minutes replicas have kept failing, missing heartbeats, or coming and going."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleethandoversflapping

  - name: HandoversFlapping fires when a replica keeps missing its deadline
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 32x60
      - series: 'forgefleet_handovers_total{namespace="ff", instance="a", cause="resumed"}'
        values: 0x9 4x9 8x9 12x9 16x9 20x9
    alert_rule_test:
      - {eval_time: 39m, alertname: ForgefleetHandoversFlapping, exp_alerts: []}
      - eval_time: 40m
        alertname: ForgefleetHandoversFlapping
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Shards keep changing hands.
              description: "For 30 minutes replicas have kept failing, missing heartbeats, or coming and going."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleethandoversflapping

  - name: HandoversFlapping fires when replicas keep coming and going
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 32x60
      - series: 'forgefleet_handovers_total{namespace="ff", instance="a", cause="shutdown"}'
        values: 0x4 20x4 40x4 60x4 80x4 100x4 120x4 140x4 160x4 180x4 200x4 220x4
    alert_rule_test:
      - {eval_time: 39m, alertname: ForgefleetHandoversFlapping, exp_alerts: []}
      - eval_time: 40m
        alertname: ForgefleetHandoversFlapping
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff}
            exp_annotations:
              summary: Shards keep changing hands.
              description: "For 30 minutes replicas have kept failing, missing heartbeats, or coming and going."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleethandoversflapping

  - name: HandoversFlapping is silent for two crashes
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 32x60
      - series: 'forgefleet_handovers_total{namespace="ff", instance="a", cause="failure"}'
        values: 0x4 16x13 32x41
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetHandoversFlapping", alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: HandoversFlapping is silent for a slow rollout that moves each shard twice
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 32x70
      - series: 'forgefleet_handovers_total{namespace="ff", instance="a", cause="shutdown"}'
        values: 0+2x32 64x37
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="ForgefleetHandoversFlapping", alertstate="firing"}[70m])
        eval_time: 70m
        exp_samples: []

  - name: Nothing fires for a rollout
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 2x11 stale
      - series: 'forgefleet_pool_shards{namespace="ff", instance="b"}'
        values: 2x13 stale
      - series: 'forgefleet_pool_shards{namespace="ff", instance="c"}'
        values: _x11 2x49
      - series: 'forgefleet_pool_shards{namespace="ff", instance="d"}'
        values: _x13 2x47
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: 1x10 stale
      - series: 'forgefleet_shard_held{namespace="ff", instance="c", shard="000-127"}'
        values: _x12 1x48
      - series: 'forgefleet_shard_held{namespace="ff", instance="b", shard="128-255"}'
        values: 1x13 stale
      - series: 'forgefleet_shard_held{namespace="ff", instance="d", shard="128-255"}'
        values: _x13 1x47
      - series: 'forgefleet_handovers_total{namespace="ff", instance="c", cause="shutdown"}'
        values: _x11 0 1x48
      - series: 'forgefleet_handovers_total{namespace="ff", instance="d", cause="shutdown"}'
        values: _x13 1x47
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: Nothing fires for a single crash
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 2x60
      - series: 'forgefleet_pool_shards{namespace="ff", instance="b"}'
        values: 2x9 stale _x6 2x43
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: 1x60
      - series: 'forgefleet_shard_held{namespace="ff", instance="b", shard="128-255"}'
        values: 1x9 stale _x6 1x43
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="128-255"}'
        values: _x11 1x6 stale
      - series: 'forgefleet_handovers_total{namespace="ff", instance="a", cause="failure"}'
        values: 0x10 1x49
      - series: 'forgefleet_handovers_total{namespace="ff", instance="b", cause="rebalance"}'
        values: 1x9 stale _x6 1x43
      - series: 'forgefleet_resync_paused{namespace="ff", instance="a"}'
        values: 0x10 1x5 0x43
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: Nothing fires for resharding up and down
    interval: 1m
    input_series:
      - series: 'forgefleet_pool_shards{namespace="ff", instance="a"}'
        values: 1x9 2x9 1x40
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-255"}'
        values: 1x10 stale _x10 1x38
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="000-127"}'
        values: _x12 1x8 stale
      - series: 'forgefleet_shard_held{namespace="ff", instance="a", shard="128-255"}'
        values: _x12 1x8 stale
      - series: 'forgefleet_handovers_total{namespace="ff", instance="a", cause="unheld"}'
        values: 1x11 3x9 4x38
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertstate="firing"}[60m])
        eval_time: 60m
        exp_samples: []

  - name: ReplicaCutOff names the pod that stays cut off
    interval: 1m
    input_series:
      - series: 'forgefleet_cut_off{namespace="ff", pod="lasting", server="https://git"}'
        values: 0 1x10
      - series: 'forgefleet_cut_off{namespace="ff", pod="brief", server="https://git"}'
        values: 0 1 1 0x8
    alert_rule_test:
      - {eval_time: 3m, alertname: ForgefleetReplicaCutOff, exp_alerts: []}
      - eval_time: 4m
        alertname: ForgefleetReplicaCutOff
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ff, pod: lasting, server: "https://git"}
            exp_annotations:
              summary: One replica cannot reach a Forgejo server.
              description: "Pod lasting gets no answer from https://git, although other replicas do."
              runbook_url: https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md#forgefleetreplicacutoff
