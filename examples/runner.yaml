# The Secret acme-runner gets url, name, uuid and token, for a runner's pod to mount.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRunner
metadata:
  name: acme-builder
  namespace: team-a
spec:
  organizationRef: {name: acme}
  secretTargets:
    - name: acme-runner
