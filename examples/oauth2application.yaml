# The client id and secret go into the Secret dashboard-forgejooauth2application.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoOAuth2Application
metadata:
  name: dashboard
  namespace: team-a
spec:
  organizationRef: {name: acme}
  redirectURIs:
    - https://dashboard.example.com/oauth/callback
