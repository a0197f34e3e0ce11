{{- if and (dig "create" true .Values.rbac) .Values.rbac.userRoles }}
{{- $namespaced := include "forgefleet.plurals" (list . "Namespaced") | fromYamlArray }}
{{- $all := concat $namespaced (include "forgefleet.plurals" (list . "Cluster") | fromYamlArray) }}
{{- /* None covers a status, an instance's spec or a policy's: any of those would undo tenancy. */}}
{{- range list
  (dict "name" "viewer" "into" "view" "resources" $all "verbs" (list))
  (dict "name" "editor" "into" "edit" "resources" $namespaced "verbs" (list "create" "update" "patch" "delete" "deletecollection"))
  (dict "name" "pool-operator" "into" "admin" "resources" (list "shardpools") "verbs" (list "update" "patch")) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: forgefleet-{{ .name }}
  labels:
    {{- include "forgefleet.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ .into }}: "true"
rules:
  - apiGroups: [forgefleet.io]
    resources:
      {{- toYaml .resources | nindent 6 }}
    verbs: {{ concat (list "get" "list" "watch") .verbs | toJson }}
{{- end }}
{{- end }}
