package importer

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

func settingsOf(strict bool, has *forgejo.Repository) v1alpha1.ForgejoRepositorySpec {
	on := func(value bool) *bool { return unless(strict, true, value) }
	off := func(value bool) *bool { return unless(strict, false, value) }
	spec := v1alpha1.ForgejoRepositorySpec{
		Name: v1alpha1.RepositoryName(has.Name), Description: unless(strict, "", has.Description), Website: unless(strict, "", has.Website), Private: &has.Private,
		Template: off(has.Template), Archived: off(has.Archived), Topics: listed(strict, has.Topics),
		HasIssues: on(has.HasIssues), HasPullRequests: on(has.HasPullRequests), HasWiki: on(has.HasWiki),
		HasProjects: on(has.HasProjects), HasReleases: on(has.HasReleases), HasPackages: on(has.HasPackages), HasActions: on(has.HasActions),
	}
	if !has.Empty {
		// The first push chooses that of an empty one.
		spec.DefaultBranch = nonEmpty(has.DefaultBranch)
	}
	if interval, err := time.ParseDuration(has.MirrorInterval); err == nil && has.Mirror {
		spec.MirrorInterval = &metav1.Duration{Duration: interval}
	}
	if has.HasPullRequests {
		spec.AllowMergeCommits, spec.AllowRebase, spec.AllowRebaseExplicit = on(has.AllowMergeCommits), on(has.AllowRebase), on(has.AllowRebaseExplicit)
		spec.AllowSquashMerge, spec.AllowFastForwardOnlyMerge = on(has.AllowSquashMerge), on(has.AllowFastForwardOnlyMerge)
		spec.AllowRebaseUpdate, spec.DefaultDeleteBranchAfterMerge = on(has.AllowRebaseUpdate), off(has.DefaultDeleteBranchAfterMerge)
		spec.DefaultAllowMaintainerEdit, spec.IgnoreWhitespaceConflicts = off(has.DefaultAllowMaintainerEdit), off(has.IgnoreWhitespaceConflicts)
	}
	if has.HasPullRequests && has.AllowManualMerge != nil {
		spec.AllowManualMerge, spec.AutodetectManualMerge = off(*has.AllowManualMerge), off(ptr.Deref(has.AutodetectManualMerge, false))
	}
	if has.HasPullRequests && has.DefaultUpdateStyle != "" {
		spec.DefaultUpdateStyle = unless(strict, "merge", has.DefaultUpdateStyle)
	}
	if has.AllowsMergeStyle(has.DefaultMergeStyle) {
		spec.DefaultMergeStyle = unless(strict, "merge", has.DefaultMergeStyle)
	}
	addUnits(&spec, strict, has)
	return spec
}

func addUnits(spec *v1alpha1.ForgejoRepositorySpec, strict bool, has *forgejo.Repository) {
	if t := has.ExternalTracker; t != nil {
		spec.ExternalTracker = &v1alpha1.ExternalTracker{
			URL: t.URL, Format: unless(strict, "", t.Format), RegexpPattern: unless(strict, "", t.RegexpPattern),
			Style: unless(strict, forgejo.DefaultTrackerStyle, cmp.Or(t.Style, forgejo.DefaultTrackerStyle)),
		}
	} else if t := has.InternalTracker; t != nil && (strict || *t != forgejo.DefaultTracker) {
		spec.InternalTracker = &v1alpha1.InternalTracker{
			EnableTimeTracker: unless(strict, true, t.EnableTimeTracker), EnableIssueDependencies: unless(strict, true, t.EnableIssueDependencies),
			AllowOnlyContributorsToTrackTime: unless(strict, true, t.AllowOnlyContributorsToTrackTime),
		}
	}
	if has.ExternalWiki != nil {
		spec.ExternalWiki = &v1alpha1.ExternalWiki{URL: has.ExternalWiki.URL}
		return
	}
	if has.HasWiki && strict {
		spec.ExternalWiki = &v1alpha1.ExternalWiki{}
	}
	// Only Forgejo has these, and it always shows a branch.
	if has.HasWiki && has.WikiBranch != "" {
		spec.WikiBranch, spec.GloballyEditableWiki = unless(strict, "main", has.WikiBranch), unless(strict, false, has.GloballyEditableWiki)
	}
}
