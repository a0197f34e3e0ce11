# Workflows in acme/website get it as ${{ secrets.DEPLOY_TOKEN }}.
apiVersion: v1
kind: Secret
metadata:
  name: website-deploy
  namespace: team-a
  labels: {forgefleet.io/credential: "true"}
stringData:
  value: replace-this-deploy-token
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoActionsSecret
metadata:
  name: deploy-token
  namespace: team-a
spec:
  repositoryRef: {name: website}
  valueSecretRef: {name: website-deploy}
