# The server. A site admin's credentials go into a Secret first:
#   kubectl -n forgefleet create secret generic forgejo-admin --from-file=token=TOKEN_FILE \
#     --from-literal=username=ADMIN --from-file=password=PASSWORD_FILE
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoInstance
metadata:
  name: default
spec:
  url: https://git.example.com
  tokenSecretRef: {namespace: forgefleet, name: forgejo-admin, key: token}
  # Only access tokens need the username and password, and only before Forgejo 16.
  basicAuthSecretRef: {namespace: forgefleet, name: forgejo-admin}
  rateLimit: {qps: 50, burst: 50}
  # Every namespace may do whatever no policy denies. Leave this out on a shared cluster.
  tenancy: Open
