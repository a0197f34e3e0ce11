# Save this as .forgejo/workflows/plan.yaml in the repository that has your manifests, which are in forgejo/.
# The runner needs git, curl, jq and forgefleet, and a route to the cluster.
#
# Secrets:
#   PLAN_KUBECONFIG  a kubeconfig that can list the forgefleet kinds in your namespace
#   PLAN_TOKEN       a token with read scopes only
# A pull request from a branch can change this file and so read both. Give them no more than its author may have.
name: plan
on:
  pull_request:
    paths: ["forgejo/**"]

jobs:
  plan:
    runs-on: forgefleet
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - name: Plan
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          KUBECONFIG_TEXT: ${{ secrets.PLAN_KUBECONFIG }}
          FORGEJO_TOKEN: ${{ secrets.PLAN_TOKEN }}
        run: |
          base="$RUNNER_TEMP/base"
          # What others have merged since the branch began must not count as deleted.
          git worktree add --quiet --detach "$base" "$(git merge-base "$BASE" HEAD)"
          mkdir -p forgejo "$base/forgejo"
          (umask 077 && printf '%s' "$KUBECONFIG_TEXT" >"$RUNNER_TEMP/kubeconfig")
          code=0
          forgefleet plan -R -f forgejo --base "$base/forgejo" --fail-on-risk -o markdown \
            --url "$GITHUB_SERVER_URL" --kubeconfig "$RUNNER_TEMP/kubeconfig" >"$RUNNER_TEMP/plan.md" || code=$?
          if [ ! -s "$RUNNER_TEMP/plan.md" ]; then
            printf '<!-- forgefleet plan -->\nThere is no plan; the log of the check says why.\n' >"$RUNNER_TEMP/plan.md"
          fi
          # 2 means only that something would change.
          [ "$code" = 2 ] || exit "$code"

      - name: Comment
        if: always()
        env:
          NUMBER: ${{ github.event.pull_request.number }}
          TOKEN: ${{ github.token }}
          POSTER: "-2" # The id of that token's user. Nobody else's comment is taken over.
        run: |
          issues="$GITHUB_SERVER_URL/api/v1/repos/$GITHUB_REPOSITORY/issues"
          api() { curl -fsS -H @<(printf 'Authorization: token %s' "$TOKEN") -H 'Content-Type: application/json' "$@"; }
          earlier=$(api "$issues/$NUMBER/comments" |
            jq --argjson self "$POSTER" 'map(select(.user.id == $self and (.body | startswith("<!-- forgefleet plan -->")))) | last.id // empty')
          jq -Rs '{body: .}' "$RUNNER_TEMP/plan.md" >"$RUNNER_TEMP/comment.json"
          if [ -n "$earlier" ]; then
            api -X PATCH -d @"$RUNNER_TEMP/comment.json" -o /dev/null "$issues/comments/$earlier"
          else
            api -d @"$RUNNER_TEMP/comment.json" -o /dev/null "$issues/$NUMBER/comments"
          fi
