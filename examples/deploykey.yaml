# A read-only pair, generated into the Secret website-checkout.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoDeployKey
metadata:
  name: website-checkout
  namespace: team-a
spec:
  repositoryRef: {name: website}
  secretTargets:
    - name: website-checkout
