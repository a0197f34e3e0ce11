# The password goes into the Secret ada-forgejouser.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoUser
metadata:
  name: ada
  namespace: team-a
spec:
  email: ada@example.com
  fullName: Ada
