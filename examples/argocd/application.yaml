# Installs forgefleet with Argo CD. health.yaml teaches it the health of forgefleet's kinds.
#
# The operator writes the webhook's caBundle and, with pool sizing, the Deployment's
# replicas. The chart renders neither, so a sync leaves them alone and no
# ignoreDifferences is needed.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: forgefleet
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://github.com/forgefleet/forgefleet
    # Pin this to the tag or commit that the image was built from.
    targetRevision: HEAD
    path: charts/forgefleet
    helm:
      valuesObject:
        # The image that you built and pushed.
        image:
          repository: registry.example.com/forgefleet
          tag: dev
        shards: 32
  destination:
    server: https://kubernetes.default.svc
    namespace: forgefleet
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions:
      - CreateNamespace=true
      # The CRDs are large, and a client-side apply copies each into an annotation.
      - ServerSideApply=true
