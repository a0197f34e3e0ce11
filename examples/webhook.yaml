apiVersion: v1
kind: Secret
metadata:
  name: website-ci
  namespace: team-a
  labels: {forgefleet.io/credential: "true"}
stringData:
  secret: replace-this-signing-secret
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoWebhook
metadata:
  name: website-ci
  namespace: team-a
spec:
  repositoryRef: {name: website}
  url: https://ci.example.com/hook
  events: [push, pull_request]
  secretRef: {name: website-ci}
