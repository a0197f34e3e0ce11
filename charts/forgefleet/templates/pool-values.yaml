# The ShardPool is the operator's to make, so that it can be edited with kubectl.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "forgefleet.metadata" (list . "forgefleet-pool") | nindent 2 }}
data:
  spec: |
    shards: {{ int .Values.shards }}
    {{- with .Values.pool }}
    objectsPerReplica: {{ int .objectsPerReplica }}
    warm: {{ int .warm }}
    maxReplicas: {{ int .maxReplicas }}
    maxReconcilesPerTenant: {{ int .maxReconcilesPerTenant }}
    {{- if not (has (toString .maxDegraded) (list "" "<nil>")) }}
    maxDegraded: {{ hasSuffix "%" (toString .maxDegraded) | ternary .maxDegraded (int .maxDegraded) }}
    {{- end }}
    {{- with .unreadyGracePeriod }}
    unreadyGracePeriod: {{ . }}
    {{- end }}
    {{- end }}
