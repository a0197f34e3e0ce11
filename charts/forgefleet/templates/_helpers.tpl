{{/* A cluster has one fleet, so every object is named forgefleet, whatever the release is called. */}}

{{/* An upgrade with --reuse-values does not read values.yaml, so the templates repeat the defaults of the values that the first release lacks. */}}

{{- define "forgefleet.selector" -}}
app.kubernetes.io/name: forgefleet
{{- end }}

{{- define "forgefleet.labels" -}}
{{ include "forgefleet.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- with omit (.Values.commonLabels | default dict) "app.kubernetes.io/name" "app.kubernetes.io/instance" "app.kubernetes.io/managed-by" "app.kubernetes.io/component" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes the root, a name, and optionally more labels. */}}
{{- define "forgefleet.metadata" -}}
{{- $root := first . -}}
name: {{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- merge (include "forgefleet.labels" $root | fromYaml) (eq (len .) 3 | ternary (last .) dict | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- define "forgefleet.image" -}}
{{- $repository := .Values.image.repository -}}
{{- with dig "imageRegistry" "" (.Values.global | default dict) -}}
{{- /* The first part of a name is a registry if it has a dot or a port, or is localhost. */ -}}
{{- $repository = printf "%s/%s" (trimSuffix "/" .) (regexReplaceAll "^(localhost|[^/]*[.:][^/]*)/" $repository "") -}}
{{- end -}}
{{- with .Values.image -}}
{{ $repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{- define "forgefleet.serviceAccount" -}}
{{ dig "name" "" (.Values.serviceAccount | default dict) | default "forgefleet" }}
{{- end }}

{{/* The container's ports by name, as YAML. */}}
{{- define "forgefleet.ports" -}}
{{ merge (dict) (.Values.ports | default dict) (dict "metrics" 8080 "health" 8081 "peer" 8082 "webhook" 9443) | toYaml }}
{{- end }}

{{/* The spec of the default instance as JSON, or nothing. */}}
{{- define "forgefleet.instanceSpec" -}}
{{- with .Values.instance }}
{{- if .url }}
{{- $own := dict "url" .url "tokenSecretRef" (dict "namespace" $.Release.Namespace "name" .secretName) }}
{{- mergeOverwrite (deepCopy (.spec | default dict)) $own | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{/* What the replicas and the test's pod have in common. */}}
{{- define "forgefleet.podSpec" -}}
serviceAccountName: {{ include "forgefleet.serviceAccount" . | quote }}
{{- range $field := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with get $.Values $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- with .Values.podSecurityContext }}
{{ dict "securityContext" . | toYaml }}
{{- end }}
{{- end }}

{{/* The fewest replicas that the fleet is meant to have. */}}
{{- define "forgefleet.fewestReplicas" -}}
{{- if .Values.autoscaling.enabled -}}
{{ int .Values.autoscaling.minReplicas }}
{{- else if .Values.pool.objectsPerReplica -}}
{{ min (add1 .Values.pool.warm) (.Values.pool.maxReplicas | default 1024) }}
{{- else -}}
{{ int .Values.replicaCount }}
{{- end }}
{{- end }}

{{/* The Secret with the webhook's certificate, unless the replicas keep their own. */}}
{{- define "forgefleet.mountedCertificate" -}}
{{- with .Values.webhook -}}
{{- if and .enabled .certManager.enabled }}forgefleet-webhook-cert{{ else if .enabled }}{{ .existingCertificate.secretName }}{{ end }}
{{- end }}
{{- end }}

{{/* The plurals of the CRDs with the given scope, as a YAML list. */}}
{{- define "forgefleet.plurals" -}}
{{- $files := (first .).Files -}}
{{- range $path, $_ := $files.Glob "crd/*.yaml" }}
{{- if contains (printf "\n  scope: %s\n" (last $)) ($files.Get $path) }}
- {{ regexReplaceAll "^.*_|[.]yaml$" $path "" }}
{{- end }}
{{- end }}
{{- end }}

{{- define "forgefleet.milliseconds" -}}
{{- $total := 0 -}}
{{- range regexFindAll "[0-9]+[a-z]+" . -1 -}}
{{- $total = add $total (mul (regexFind "[0-9]+" . | atoi) (get (dict "ms" 1 "s" 1000 "m" 60000 "h" 3600000) (regexFind "[a-z]+" .))) -}}
{{- end -}}
{{ $total }}
{{- end }}

{{- define "forgefleet.bytes" -}}
{{- if kindIs "string" . -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{ mulf (regexFind "[0-9.]+" .) (get $units (regexFind "[A-Za-z]+" .)) | int64 }}
{{- else -}}
{{ int64 . }}
{{- end }}
{{- end }}
