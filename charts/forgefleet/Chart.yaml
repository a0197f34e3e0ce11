apiVersion: v2
name: forgefleet
description: A sharded operator that keeps a Forgejo server in line with custom resources
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.32.0-0"
home: https://github.com/forgefleet/forgefleet
sources: [https://github.com/forgefleet/forgefleet]
keywords: [forgejo, gitea, operator]
annotations:
  licenses: Apache-2.0
