# For a pod's imagePullSecrets, to pull from the server's container registry.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoAccessToken
metadata:
  name: pull
  namespace: team-a
spec:
  userRef: {name: ada}
  scopes: [read:package]
  rotationPeriod: 720h
  secretTargets:
    - name: forgejo-pull
      type: kubernetes.io/dockerconfigjson
      templates:
        .dockerconfigjson: |
          {"auths": { {{ toJson .host }}: {"auth": "{{ print .username ":" .token | b64enc }}"} }}
