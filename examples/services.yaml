# Enough repositories to give each of the demo's three replicas some.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: api, namespace: team-a}
spec: {organizationRef: {name: acme}, description: The public API}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: billing, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Invoices and payments}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: catalog, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Product data}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: checkout, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Carts and orders}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: cli, namespace: team-a}
spec: {organizationRef: {name: acme}, description: The command-line client}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: docs, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Manuals}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: gateway, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Routing and rate limits}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: identity, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Sign-in and sessions}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: infra, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Cluster configuration}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: inventory, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Stock levels}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: mobile, namespace: team-a}
spec: {organizationRef: {name: acme}, description: The mobile app}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: notifications, namespace: team-a}
spec: {organizationRef: {name: acme}, description: E-mail and push}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: search, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Indexing and queries}
---
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepository
metadata: {name: shipping, namespace: team-a}
spec: {organizationRef: {name: acme}, description: Labels and tracking}
