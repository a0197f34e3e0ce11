{{- $namespaced := include "forgefleet.plurals" (list . "Namespaced") | fromYamlArray -}}
{{- $all := concat $namespaced (include "forgefleet.plurals" (list . "Cluster") | fromYamlArray) -}}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" "forgefleet" "namespace" .Release.Namespace) | toJson -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "forgefleet.metadata" (list . "forgefleet") | nindent 2 }}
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
  {{- if not .Values.rbac.secretNamespaces }}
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
    verbs: [list, watch]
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
{{- with .Values.rbac.secretNamespaces }}
---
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
{{- range append . $.Release.Namespace | uniq }}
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
