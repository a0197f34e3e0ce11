# The server. Its token goes into a Secret first:
#   kubectl -n forgefleet create secret generic forgejo-admin --from-file=token=TOKEN_FILE
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoInstance
metadata:
  name: default
spec:
  url: https://git.example.com
  tokenSecretRef: {namespace: forgefleet, name: forgejo-admin, key: token}
  rateLimit: {qps: 50, burst: 50}
  # Every namespace of the cluster may use the server.
  tenancy: Open
