# A repository for Argo CD, which looks for such Secrets in its own namespace. To have it written
# there, put this resource and the ForgejoRepository there, or copy the Secret with a replicator.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoDeployKey
metadata:
  name: website-argocd
  namespace: team-a
spec:
  repositoryRef: {name: website}
  rotationPeriod: 2160h
  secretTargets:
    - name: website-argocd
      labels: {argocd.argoproj.io/secret-type: repository}
      # The key url, with the repository's SSH address, is there already.
      templates:
        type: git
        sshPrivateKey: "{{ .sshPrivateKey }}"
