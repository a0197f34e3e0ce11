# Workflows in all of acme's repositories get it as ${{ vars.REGISTRY }}.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoActionsVariable
metadata:
  name: registry
  namespace: team-a
spec:
  organizationRef: {name: acme}
  value: registry.example.com
