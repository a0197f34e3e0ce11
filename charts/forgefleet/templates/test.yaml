{{- $checks := dict "fleet" (list "doctor" "--only=members,shards" "--verbose") -}}
{{- if include "forgefleet.instanceSpec" . }}
{{- $_ := set $checks "instance" (list "resync" "instance/default" "--wait") }}
{{- end }}
{{- range $name, $args := $checks }}
---
apiVersion: v1
kind: Pod
metadata:
  name: forgefleet-test-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- /* Under the replicas' name, the Services would send it requests. */}}
    {{- merge (dict "app.kubernetes.io/name" "forgefleet-test") (include "forgefleet.labels" $ | fromYaml) | toYaml | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "forgefleet.podSpec" $ | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      image: {{ include "forgefleet.image" $ | quote }}
      imagePullPolicy: {{ $.Values.image.pullPolicy }}
      args: {{ toJson $args }}
      terminationMessagePolicy: FallbackToLogsOnError
      {{- range $field := list "resources" "securityContext" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
