# What a replica needs, for the service account "forgefleet" in the namespace "forgefleet".
# The tests and the demo run with exactly these permissions.
apiVersion: v1
kind: Namespace
metadata: {name: forgefleet}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: forgefleet, namespace: forgefleet}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: forgefleet}
rules:
  - apiGroups: [forgefleet.io]
    resources:
      - forgejoinstances
      - forgejonamespacepolicies
      - forgejousers
      - forgejouserkeys
      - forgejoorganizations
      - forgejoteams
      - forgejorepositories
      - forgejowebhooks
      - forgejodeploykeys
      - forgejooauth2applications
      - forgejoaccesstokens
      - shardpools
    verbs: [get, list, watch, patch]
  - apiGroups: [forgefleet.io]
    resources:
      - forgejoinstances/status
      - forgejonamespacepolicies/status
      - forgejousers/status
      - forgejouserkeys/status
      - forgejoorganizations/status
      - forgejoteams/status
      - forgejorepositories/status
      - forgejowebhooks/status
      - forgejodeploykeys/status
      - forgejooauth2applications/status
      - forgejoaccesstokens/status
      - shardpools/status
    verbs: [update]
  - apiGroups: [forgefleet.io]
    resources: [shardpools]
    verbs: [create]
  # Before it deletes anything in Forgejo, a replica checks that the CRD is not being deleted.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - forgejousers.forgefleet.io
      - forgejouserkeys.forgefleet.io
      - forgejoorganizations.forgefleet.io
      - forgejoteams.forgefleet.io
      - forgejorepositories.forgefleet.io
      - forgejowebhooks.forgefleet.io
      - forgejodeploykeys.forgefleet.io
      - forgejooauth2applications.forgefleet.io
      - forgejoaccesstokens.forgefleet.io
    verbs: [get]
  # Secrets are used by name, and never listed or watched. This can be narrowed to Roles in
  # the operator's namespace, the tenants', and those of the instances' Secrets.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, update, delete]
  # Policies choose namespaces by their labels.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [forgefleet]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: forgefleet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: forgefleet}
subjects: [{kind: ServiceAccount, name: forgefleet, namespace: forgefleet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: forgefleet, namespace: forgefleet}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: forgefleet, namespace: forgefleet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: forgefleet}
subjects: [{kind: ServiceAccount, name: forgefleet, namespace: forgefleet}]
