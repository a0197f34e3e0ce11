{{- with .Values.metrics }}
apiVersion: v1
kind: Service
metadata:
  {{- include "forgefleet.metadata" (list $ "forgefleet" (dict "app.kubernetes.io/component" "metrics")) | nindent 2 }}
spec:
  clusterIP: None
  # A replica that is not ready is the one to look at.
  publishNotReadyAddresses: true
  selector:
    {{- include "forgefleet.selector" $ | nindent 4 }}
  ports: [{name: metrics, port: {{ (include "forgefleet.ports" $ | fromYaml).metrics | int }}, targetPort: metrics}]
{{- if .serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "forgefleet.metadata" (list $ "forgefleet" .serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "forgefleet.selector" $ | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: {{ .serviceMonitor.interval }}
      {{- if .secure }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        {{- .serviceMonitor.tlsConfig | default (dict "insecureSkipVerify" true) | toYaml | nindent 8 }}
      {{- end }}
      {{- range $field := list "relabelings" "metricRelabelings" }}
      {{- with get $.Values.metrics.serviceMonitor $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
{{- if .prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "forgefleet.metadata" (list $ "forgefleet" .prometheusRule.labels) | nindent 2 }}
spec:
  {{- $.Files.Get "alerts/rules.yaml" | replace "https://github.com/forgefleet/forgefleet/blob/main/docs/monitoring.md" .prometheusRule.runbookURL | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .dashboards.enabled }}
{{- range $path, $_ := $.Files.Glob "dashboards/*.json" }}
{{- $name := printf "forgefleet-%s" (base $path | trimPrefix "forgefleet-" | trimSuffix ".json") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "forgefleet.metadata" (list $ (printf "%s-dashboard" $name) $.Values.metrics.dashboards.labels) | nindent 2 }}
  {{- with $.Values.metrics.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- dict (printf "%s.json" $name) ($.Files.Get $path) | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
