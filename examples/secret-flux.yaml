# For the secretRef of a Flux GitRepository with an https address.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoAccessToken
metadata:
  name: flux
  namespace: team-a
spec:
  userRef: {name: ada}
  scopes: [read:repository]
  rotationPeriod: 720h
  secretTargets:
    - name: flux-git
      type: kubernetes.io/basic-auth
      # The key username is there already.
      templates:
        password: "{{ .token }}"
