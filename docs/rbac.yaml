---
# Source: forgefleet/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "forgefleet"
  namespace: "forgefleet"
  labels:
    app.kubernetes.io/instance: forgefleet
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: forgefleet
---
# Source: forgefleet/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: forgefleet
  labels:
    app.kubernetes.io/name: forgefleet
    app.kubernetes.io/instance: "forgefleet"
    app.kubernetes.io/managed-by: Helm
rules:
  - apiGroups: [forgefleet.io]
    resources:
      - forgejoaccesstokens
      - forgejoactionssecrets
      - forgejoactionsvariables
      - forgejodeploykeys
      - forgejogpgkeys
      - forgejonamespacereports
      - forgejooauth2applications
      - forgejoorganizations
      - forgejopushmirrors
      - forgejorepositories
      - forgejorunners
      - forgejoteams
      - forgejouserkeys
      - forgejousers
      - forgejowebhooks
      - forgejoinstances
      - forgejonamespacepolicies
      - forgejorepositorystandards
      - shardpools
    verbs: [get, list, watch, patch]
  - apiGroups: [forgefleet.io]
    resources:
      - forgejoaccesstokens/status
      - forgejoactionssecrets/status
      - forgejoactionsvariables/status
      - forgejodeploykeys/status
      - forgejogpgkeys/status
      - forgejonamespacereports/status
      - forgejooauth2applications/status
      - forgejoorganizations/status
      - forgejopushmirrors/status
      - forgejorepositories/status
      - forgejorunners/status
      - forgejoteams/status
      - forgejouserkeys/status
      - forgejousers/status
      - forgejowebhooks/status
      - forgejoinstances/status
      - forgejonamespacepolicies/status
      - forgejorepositorystandards/status
      - shardpools/status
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
      - forgejoaccesstokens.forgefleet.io
      - forgejoactionssecrets.forgefleet.io
      - forgejoactionsvariables.forgefleet.io
      - forgejodeploykeys.forgefleet.io
      - forgejogpgkeys.forgefleet.io
      - forgejonamespacereports.forgefleet.io
      - forgejooauth2applications.forgefleet.io
      - forgejoorganizations.forgefleet.io
      - forgejopushmirrors.forgefleet.io
      - forgejorepositories.forgefleet.io
      - forgejorunners.forgefleet.io
      - forgejoteams.forgefleet.io
      - forgejouserkeys.forgefleet.io
      - forgejousers.forgefleet.io
      - forgejowebhooks.forgefleet.io
    verbs: [get]
  # Secrets are used by name, and never listed or watched.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update, delete]
  # Policies choose namespaces by their labels.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # For the caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [forgefleet]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
# Source: forgefleet/templates/rbac.yaml
# A RoleBinding to this lets the operator use a namespace's Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: forgefleet-secrets
  labels:
    app.kubernetes.io/name: forgefleet
    app.kubernetes.io/instance: "forgefleet"
    app.kubernetes.io/managed-by: Helm
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update, delete]
---
# Source: forgefleet/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: forgefleet
  labels:
    app.kubernetes.io/name: forgefleet
    app.kubernetes.io/instance: "forgefleet"
    app.kubernetes.io/managed-by: Helm
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: forgefleet}
subjects: [{"kind":"ServiceAccount","name":"forgefleet","namespace":"forgefleet"}]
---
# Source: forgefleet/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: forgefleet
  namespace: "forgefleet"
  labels:
    app.kubernetes.io/instance: forgefleet
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: forgefleet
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
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [forgefleet]
    verbs: [patch]
---
# Source: forgefleet/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: forgefleet
  namespace: "forgefleet"
  labels:
    app.kubernetes.io/instance: forgefleet
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: forgefleet
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: forgefleet}
subjects: [{"kind":"ServiceAccount","name":"forgefleet","namespace":"forgefleet"}]
