# The validating webhook, for replicas that run with --webhook-bind-address :9443 in pods
# labelled app.kubernetes.io/name: forgefleet. They fill in the caBundle.
apiVersion: v1
kind: Service
metadata: {name: forgefleet-webhook, namespace: forgefleet}
spec:
  selector: {app.kubernetes.io/name: forgefleet}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: forgefleet}
webhooks:
  - name: tenancy.forgefleet.io
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    # The reconciler checks again, so nothing gets past while no replica answers.
    failurePolicy: Ignore
    clientConfig:
      service: {name: forgefleet-webhook, namespace: forgefleet, path: /validate}
    rules:
      - apiGroups: [forgefleet.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: ["*"]
        scope: Namespaced
    # Labels, finalizers and annotations, the operator's own among them, do not go through it.
    matchConditions:
      - name: spec-changes
        expression: request.operation == 'CREATE' || !has(object.metadata.deletionTimestamp) && object.spec != oldObject.spec
