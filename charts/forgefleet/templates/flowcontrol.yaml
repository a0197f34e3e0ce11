{{- $values := .Values.flowControl | default dict -}}
{{- if dig "enabled" true $values }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: forgefleet-leases
  labels:
    {{- include "forgefleet.labels" . | nindent 4 }}
spec:
  matchingPrecedence: {{ $values.matchingPrecedence | default 700 | int }}
  priorityLevelConfiguration: {name: {{ $values.priorityLevel | default "forgefleet-leases" | quote }}}
  # The Leases are one flow, and the ShardPool another.
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ include "forgefleet.serviceAccount" . | quote }}, namespace: {{ .Release.Namespace | quote }}}
      resourceRules:
        # A heartbeat renews one Lease and lists them all.
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: ["*"]
          namespaces: [{{ .Release.Namespace | quote }}]
        # A replica reads or writes the ShardPool's history before it serves a shard or replaces a missing Lease.
        - apiGroups: [forgefleet.io]
          resources: [shardpools, shardpools/status]
          verbs: ["*"]
          clusterScope: true
{{- if not $values.priorityLevel }}
---
# The built-in level leader-election is left to the control plane, whose Leases must not wait for a large fleet's.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: forgefleet-leases
  labels:
    {{- include "forgefleet.labels" . | nindent 4 }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: {{ $values.shares | default 10 | int }}
    # Seats that are lent come back only every 10 s, which is longer than a heartbeat can wait.
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 128}
{{- end }}
{{- end }}
