# Its status has the rules and the standards that bind the namespace. forgefleet rules creates and prints it.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoNamespaceReport
metadata:
  name: forgefleet
  namespace: team-a
