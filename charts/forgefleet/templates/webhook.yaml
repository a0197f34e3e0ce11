{{- with .Values.webhook }}
{{- if .enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "forgefleet.metadata" (list $ "forgefleet-webhook") | nindent 2 }}
spec:
  selector:
    {{- include "forgefleet.selector" $ | nindent 4 }}
  ports: [{name: webhook, port: 443, targetPort: {{ (include "forgefleet.ports" $ | fromYaml).webhook | int }}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: forgefleet
  labels:
    {{- include "forgefleet.labels" $ | nindent 4 }}
  {{- if .certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/forgefleet-webhook
  {{- end }}
webhooks:
  - name: tenancy.forgefleet.io
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
    failurePolicy: {{ .failurePolicy }}
    clientConfig:
      service: {name: forgefleet-webhook, namespace: {{ quote $.Release.Namespace }}, path: /validate}
      {{- with .existingCertificate.ca }}
      caBundle: {{ b64enc . }}
      {{- end }}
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: forgefleet
  labels:
    {{- include "forgefleet.labels" $ | nindent 4 }}
  {{- if .certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/forgefleet-webhook
  {{- end }}
webhooks:
  - name: placement.forgefleet.io
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 2
    # It only saves the write that would add the slot and the finalizer.
    failurePolicy: Ignore
    clientConfig:
      service: {name: forgefleet-webhook, namespace: {{ quote $.Release.Namespace }}, path: /place}
      {{- with .existingCertificate.ca }}
      caBundle: {{ b64enc . }}
      {{- end }}
    rules:
      - apiGroups: [forgefleet.io]
        apiVersions: [v1alpha1]
        operations: [CREATE]
        resources: ["*"]
        scope: Namespaced
{{- if .certManager.enabled }}
{{- if not .certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "forgefleet.metadata" (list $ "forgefleet-webhook") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "forgefleet.metadata" (list $ "forgefleet-webhook") | nindent 2 }}
spec:
  secretName: {{ include "forgefleet.mountedCertificate" $ }}
  dnsNames: [forgefleet-webhook.{{ $.Release.Namespace }}.svc]
  issuerRef:
    {{- .certManager.issuerRef | default (dict "kind" "Issuer" "name" "forgefleet-webhook") | toYaml | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
