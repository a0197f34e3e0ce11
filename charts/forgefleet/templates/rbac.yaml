{{- $namespaced := include "forgefleet.plurals" (list . "Namespaced") | fromYamlArray -}}
{{- $all := concat $namespaced (include "forgefleet.plurals" (list . "Cluster") | fromYamlArray) -}}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" (include "forgefleet.serviceAccount" .) "namespace" .Release.Namespace) | toJson -}}
{{- $account := .Values.serviceAccount | default dict -}}
{{- $allSecrets := and (dig "allSecrets" true .Values.rbac) (not .Values.rbac.secretNamespaces) -}}
{{- if dig "create" true $account }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "forgefleet.metadata" (list . (include "forgefleet.serviceAccount" . | quote)) | nindent 2 }}
  {{- with $account.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if dig "create" true .Values.rbac }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: forgefleet
  labels:
    {{- include "forgefleet.labels" . | nindent 4 }}
rules:
  - apiGroups: [forgefleet.io]
    resources:
      {{- toYaml $all | nindent 6 }}
    verbs: [get, list, watch, patch]
  - apiGroups: [forgefleet.io]
    resources:
      {{- range $all }}
      - {{ . }}/status
      {{- end }}
    verbs: [update]
  - apiGroups: [forgefleet.io]
    resources: [shardpools]
    verbs: [create]
  {{- if include "forgefleet.instanceSpec" . }}
  # For the value "instance".
  - apiGroups: [forgefleet.io]
    resources: [forgejoinstances]
    resourceNames: [default]
    verbs: [create]
  {{- end }}
  # Standards give undeclared repositories resources, and take those away again.
  - apiGroups: [forgefleet.io]
    resources: [forgejorepositories]
    verbs: [create, delete]
  # Before it deletes anything in Forgejo, a replica checks that the CRD is not being deleted.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      {{- range $namespaced }}
      - {{ . }}.forgefleet.io
      {{- end }}
    verbs: [get]
  {{- if $allSecrets }}
  # Secrets are used by name, and never listed or watched.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update, delete]
  {{- end }}
  # Policies choose namespaces by their labels.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  {{- if and .Values.webhook.enabled (not (include "forgefleet.mountedCertificate" .)) }}
  # For the caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [forgefleet]
    verbs: [get, update]
  {{- end }}
  {{- if .Values.metrics.secure }}
  # To check who asks for the metrics.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: forgefleet
  labels:
    {{- include "forgefleet.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: forgefleet}
subjects: {{ $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "forgefleet.metadata" (list . "forgefleet") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [forgefleet-pool]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [forgefleet]
    verbs: [get, list, watch]
  {{- if not .Values.autoscaling.enabled }}
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [forgefleet]
    verbs: [patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "forgefleet.metadata" (list . "forgefleet") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: forgefleet}
subjects: {{ $subjects }}
---
# A RoleBinding to this lets the operator use a namespace's Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: forgefleet-secrets
  labels:
    {{- include "forgefleet.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update, delete]
{{- if not $allSecrets }}
{{- range append (.Values.rbac.secretNamespaces | default list) .Release.Namespace | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: forgefleet-secrets
  namespace: {{ quote . }}
  labels:
    {{- include "forgefleet.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: forgefleet-secrets}
subjects: {{ $subjects }}
{{- end }}
{{- end }}
{{- if .Values.metrics.secure }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: forgefleet-metrics-reader
  labels:
    {{- include "forgefleet.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- end }}
{{- end }}
