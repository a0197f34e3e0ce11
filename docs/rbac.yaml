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
    resources: [forgejoinstances, forgejoorganizations, forgejorepositories, shardpools]
    verbs: [get, list, watch, patch]
  - apiGroups: [forgefleet.io]
    resources: [forgejoinstances/status, forgejoorganizations/status, forgejorepositories/status, shardpools/status]
    verbs: [update]
  - apiGroups: [forgefleet.io]
    resources: [shardpools]
    verbs: [create]
  # Before it deletes anything in Forgejo, a replica checks that the CRD is not being deleted.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [forgejoorganizations.forgefleet.io, forgejorepositories.forgefleet.io]
    verbs: [get]
  # Secrets are read by name. This can be narrowed to those that the instances name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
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
