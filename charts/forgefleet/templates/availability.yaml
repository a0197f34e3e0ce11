{{- if and .Values.podDisruptionBudget.enabled (ge (include "forgefleet.fewestReplicas" . | int) 2) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "forgefleet.metadata" (list . "forgefleet") | nindent 2 }}
spec:
  maxUnavailable: {{ toYaml .Values.podDisruptionBudget.maxUnavailable }}
  # A replica that is not ready holds no shard, and must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "forgefleet.selector" . | nindent 6 }}
{{- end }}
{{- with .Values.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "forgefleet.metadata" (list $ "forgefleet") | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: forgefleet}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ int .targetCPUUtilizationPercentage }}}
{{- end }}
{{- end }}
