apiVersion: v1
kind: Secret
metadata:
  name: website-backup
  namespace: team-a
  labels: {forgefleet.io/credential: "true"}
stringData:
  username: backup
  password: replace-this-password
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoPushMirror
metadata:
  name: website-backup
  namespace: team-a
spec:
  repositoryRef: {name: website}
  remoteAddress: https://backup.example.com/acme/website.git
  credentialsSecretRef: {name: website-backup}
  interval: 8h
