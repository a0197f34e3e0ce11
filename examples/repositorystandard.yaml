# One rule for all of acme's repositories. It only reports until its mode is Enforce.
apiVersion: forgefleet.io/v1alpha1
kind: ForgejoRepositoryStandard
metadata:
  name: baseline
spec:
  match:
    repositories: ["acme/*"]
  except:
    - repositories: [acme/website]
      reason: The public site
  mode: Audit
  defaults:
    hasWiki: false
  required:
    private: true
    allowMergeCommits: false
    defaultMergeStyle: squash
    branchProtections:
      - ruleName: "~default"
        requiredApprovals: 1
    labels:
      - name: security
        color: "d73a4a"
  undeclared:
    policy: Adopt
    namespace: forgefleet
