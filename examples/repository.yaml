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
  labels:
    - {name: bug, color: "d73a4a", description: Something does not work}
    - {name: idea, color: "0e8a16", renamedFrom: enhancement}
  files:
    - path: .forgejo/CODEOWNERS
      content: |
        .* @ada
    - path: renovate.json
      policy: Create
      content: |
        {"extends": ["config:recommended"]}
  # A key that somebody adds by hand is reported, and the resource is not ready.
  exclusive: [ForgejoDeployKey]
