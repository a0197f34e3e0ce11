apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sites.example.com}
spec:
  group: example.com
  names: {kind: Site, plural: sites}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
# The rules that kubebuilder would generate. The tests bind them only in the namespaces that they use.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sites}
rules:
  - {apiGroups: [example.com], resources: [sites], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [example.com], resources: [sites/status], verbs: [get, update, patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}
