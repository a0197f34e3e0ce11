package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

func (x *tenant) hasFile(path, content string) {
	x.Helper()
	x.has("/repos/~/site/contents/"+path, "content: '"+encoded(content)+"'")
}

// merge waits, because the server refuses while it looks for conflicts.
func (x *tenant) merge(number int) {
	x.Helper()
	await(x.T, func() error {
		return gitea.Call(x.Context(), http.MethodPost, x.expand(fmt.Sprint("/repos/~/site/pulls/", number, "/merge")), `{"Do":"squash"}`, nil)
	})
}

func TestKindsFilesReachAProtectedBranchByPullRequest(t *testing.T) {
	onBothServers(t, func(x *tenant) {
		const owners, text = ".forgejo/CODEOWNERS", "Zoë\r\n\t# no end of line"
		repo := x.readyRepository("site", "branchProtections: [{ruleName: main}], files: [{path: 'a b/#1?.md', content: once, policy: Create}]")
		x.hasFile("a%20b/%231%3F.md", "once")

		began := time.Now()
		x.edit(repo, "files: [{path: "+owners+", content: first}]")
		x.reason(repo, v1alpha1.ReasonPullRequestOpen, "/site/pulls/1")
		x.edit(repo, fmt.Sprintf("files: [{path: %s, content: %q}]", owners, text))
		x.reason(repo, v1alpha1.ReasonPullRequestOpen, "/site/pulls/1")
		x.resync(repo)
		x.reason(repo, v1alpha1.ReasonPullRequestOpen)
		x.lacks("/repos/~/site/contents/" + owners)
		x.has("/repos/~/site/pulls/1", "state: open, html_url: '"+repo.Status.Files.PullRequest.URL+"'")

		x.merge(1)
		x.resync(repo)
		x.ready(repo)
		x.hasFile(owners, text)
		if writes := x.written(began); len(writes) != 3 {
			x.Errorf("the server got %q, want a commit, the pull request and another commit", writes)
		}

		began = time.Now()
		x.staysQuiet(repo)
		for _, r := range x.sent(began) {
			if strings.Contains(r.Path, "/git/") || strings.Contains(r.Path, "/contents") {
				x.Errorf("at rest there is a %s", r)
			}
		}

		// The next one starts from the branch as it is now, and is withdrawn when it is not needed.
		x.edit(repo, "files: [{path: "+owners+", content: second}]")
		x.reason(repo, v1alpha1.ReasonPullRequestOpen, "/site/pulls/2")
		x.edit(repo, "files: [{path: other, content: one}]")
		x.reason(repo, v1alpha1.ReasonPullRequestOpen, "/site/pulls/3")
		x.merge(3)
		x.edit(repo, "files: [{path: other, content: two}]")
		x.reason(repo, v1alpha1.ReasonPullRequestOpen, "/site/pulls/4")
		x.change(repo, "files: []")
		x.has("/repos/~/site/pulls/4", "state: closed, merged: false")
		x.has("/repos/~/site/pulls/2", "state: closed, merged: false")
		x.hasFile(owners, text)

		x.edit(repo, "files: [{path: other, content: two}], branchProtections: [{ruleName: '**'}]")
		x.stalled(repo, v1alpha1.ReasonRefused, `the protection "**"`)
	})
}

func TestKindsLabelsKeepTheirIssues(t *testing.T) {
	onBothServers(t, func(x *tenant) {
		org := x.organization(x.name)
		x.change(org, "labels: [{name: 'kind/bug', color: '#D73A4A', exclusive: true}, {name: unused, color: aaaaaa, archived: true}]")
		repo := x.readyRepository("site", "labels: [{name: 'Bäd, <b>', color: '000000'}, {name: unused, color: aaaaaa}]")
		id := func(list string) string {
			return x.field(x.listed(list)[0], "id")
		}
		x.byHand(http.MethodPost, "/repos/~/site/issues", "title: one, closed: true, labels: ["+id("/orgs/~/labels")+", "+id("/repos/~/site/labels")+"]")

		x.change(org, "labels: [{name: kind/defect, renamedFrom: kind/bug, color: 0e8a16, description: Broken}]")
		x.change(repo, "labels: [{name: triage, renamedFrom: 'Bäd, <b>', color: ffffff, archived: true}]")
		x.names("/repos/~/site/issues/1/labels", "name", "kind/defect", "triage")
		x.names("/repos/~/site/issues/1/labels", "color", "0e8a16", "ffffff")
		x.names("/orgs/~/labels", "name", "kind/defect")
		x.names("/repos/~/site/labels", "name", "triage")
		x.staysQuiet(repo)

		x.edit(org, "labels: []")
		x.stalled(org, v1alpha1.ReasonDisruptiveUpdateRefused, `"kind/defect"`)
		x.edit(repo, "labels: [], hasIssues: false")
		x.stalled(repo, v1alpha1.ReasonDisruptiveUpdateRefused, `"triage"`)
		x.annotate(repo, v1alpha1.AnnotationAllowDisruptiveUpdate, "remove-labels:1")
		x.change(repo, "hasIssues: true")
		x.names("/repos/~/site/issues/1/labels", "name", "kind/defect")
	})
}

func TestKindsTrackersAndWikis(t *testing.T) {
	onBothServers(t, func(x *tenant) {
		repo := x.readyRepository("site", `externalTracker: {url: 'https://issues.example.com', format: 'https://issues.example.com/{index}', style: alphanumeric},
			externalWiki: {url: 'https://wiki.example.com'}, allowManualMerge: true, defaultMergeStyle: manually-merged`)
		x.has("/repos/~/site", `external_wiki: {external_wiki_url: 'https://wiki.example.com'}, default_merge_style: manually-merged, external_tracker: {external_tracker_url: 'https://issues.example.com',
			external_tracker_format: 'https://issues.example.com/{index}', external_tracker_style: alphanumeric, external_tracker_regexp_pattern: ''}`)
		x.staysQuiet(repo)
		x.change(repo, "externalTracker: null, internalTracker: {enableTimeTracker: false}, externalWiki: {url: ''}")
		x.has("/repos/~/site", `has_wiki: true, external_wiki: null, external_tracker: null,
			internal_tracker: {enable_time_tracker: false, allow_only_contributors_to_track_time: true, enable_issue_dependencies: true}`)
		x.staysQuiet(repo)
	})
}
