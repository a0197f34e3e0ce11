# The token goes into the Secret reports-forgejoaccesstoken, and is replaced every 30 days.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoAccessToken
metadata:
  name: reports
  namespace: team-a
spec:
  userRef: {name: ada}
  scopes: [read:repository, read:issue]
  rotationPeriod: 720h
