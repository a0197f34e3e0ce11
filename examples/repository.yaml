apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata:
  name: website
  namespace: team-a
spec:
  organizationRef: {name: acme}
  description: The public site
  private: false
  defaultBranch: main
  hasWiki: false
  init:
    license: MIT
    gitignores: [Node]
