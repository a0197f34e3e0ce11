apiVersion: forgefleet.io/v1alpha1
kind: ForgejoTeam
metadata:
  name: developers
  namespace: team-a
spec:
  organizationRef: {name: acme}
  permission: write
  includesAllRepositories: true
  members:
    - name: ada
