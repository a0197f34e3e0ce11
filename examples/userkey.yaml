# With no spec.key, a pair is generated into the Secret ada-automation-forgejouserkey.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoUserKey
metadata:
  name: ada-automation
  namespace: team-a
spec:
  userRef: {name: ada}
