{{- /* They are templates because Helm never upgrades what is in crds/. */ -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "crd/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "forgefleet.labels" $ | fromYaml) }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ := set $crd.metadata.annotations "argocd.argoproj.io/sync-options" "Prune=false,Delete=false,ServerSideApply=true" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
