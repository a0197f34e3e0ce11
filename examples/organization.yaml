apiVersion: forgefleet.io/v1alpha1
kind: ForgejoOrganization
metadata:
  name: acme
  namespace: team-a
spec:
  fullName: Acme
  description: Everything that Acme builds
  visibility: public
