# What team-a needs for these examples once the instance's tenancy is Restricted.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoNamespacePolicy
metadata:
  name: team-a
spec:
  rules:
    - effect: Allow
      namespaces: {names: [team-a]}
      instances: [default]
      kinds: ["*"]
      organizations: [acme]
      users: [ada]
      actAsUsers: [ada]
      hosts: [ci.example.com, backup.example.com]
