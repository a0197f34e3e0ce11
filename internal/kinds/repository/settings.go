package repository

import (
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
)

func (o *object) compareSettings() (forgejo.RepositoryEdit, diff.Diff) {
	var d diff.Diff
	spec, has := o.spec, &o.has
	wiki, releases := o.wantedUnits()
	edit := forgejo.RepositoryEdit{
		Name:            diff.Field(&d, diff.Name, new(o.name(has.Name)), has.Name),
		Description:     diff.Field(&d, "description", marker.WantedText(spec.Description, has.Description, o.req.Marker()), has.Description),
		Website:         diff.Field(&d, "website", spec.Website, has.Website),
		Private:         diff.Field(&d, "private", spec.Private, has.Private),
		DefaultBranch:   diff.Field(&d, "defaultBranch", spec.DefaultBranch, has.DefaultBranch),
		Template:        diff.Field(&d, "template", spec.Template, has.Template),
		Archived:        diff.Field(&d, "archived", spec.Archived, has.Archived),
		HasIssues:       diff.Field(&d, "hasIssues", unlessExternal(spec.HasIssues, has.ExternalTracker), has.HasIssues),
		HasPullRequests: diff.Field(&d, "hasPullRequests", spec.HasPullRequests, has.HasPullRequests),
		HasWiki:         diff.Field(&d, "hasWiki", unlessExternal(wiki, has.ExternalWiki), has.HasWiki),
		HasProjects:     diff.Field(&d, "hasProjects", spec.HasProjects, has.HasProjects),
		HasReleases:     diff.Field(&d, "hasReleases", releases, has.HasReleases),
		HasPackages:     diff.Field(&d, "hasPackages", spec.HasPackages, has.HasPackages),
		HasActions:      diff.Field(&d, "hasActions", spec.HasActions, has.HasActions),
	}
	if o.takesMergeSettings() {
		edit.MergeEdit = o.compareMergeSettings(&d)
	}
	if private := d.Of("private"); private != nil {
		private.Exposes = *spec.Private && !has.Private
		switch {
		case has.Fork:
			private.Hint = "a fork is as private as the repository that it was made from"
		case private.Exposes && has.Forks > 0:
			private.Risk, private.SideEffect = diff.DestroysData, "its forks become private too, and all lose their stars"
		case private.Exposes && has.Stars > 0:
			private.Risk, private.SideEffect = diff.DestroysData, "its stars are deleted"
		}
	}
	d.WidensIf(has.Private, "private")
	if branch := d.Of("defaultBranch"); branch != nil {
		branch.Hint = "the branch must exist"
	}
	if edit.HasPullRequests != nil {
		// Turning pull requests on resets the merge settings, so the spec's go along even where they seem to agree.
		edit.MergeEdit = forgejo.MergeEdit{
			AllowMergeCommits: spec.AllowMergeCommits, AllowRebase: spec.AllowRebase, AllowRebaseExplicit: spec.AllowRebaseExplicit,
			AllowSquashMerge: spec.AllowSquashMerge, AllowFastForwardOnlyMerge: spec.AllowFastForwardOnlyMerge, AllowRebaseUpdate: spec.AllowRebaseUpdate,
			DefaultDeleteBranchAfterMerge: spec.DefaultDeleteBranchAfterMerge, DefaultAllowMaintainerEdit: spec.DefaultAllowMaintainerEdit, IgnoreWhitespaceConflicts: spec.IgnoreWhitespaceConflicts,
			DefaultMergeStyle: spec.DefaultMergeStyle, DefaultUpdateStyle: o.updateStyle(), AllowManualMerge: spec.AllowManualMerge, AutodetectManualMerge: spec.AutodetectManualMerge,
		}
	}
	d = slices.Concat(d, o.compareTrackers(&edit), o.compareWiki(&edit), o.compareUnshown(&edit))
	if edit.HasPullRequests == nil && edit.MergeEdit != (forgejo.MergeEdit{}) && has.HasPullRequests {
		edit.HasPullRequests = new(true)
	}
	if want := spec.MirrorInterval; want != nil {
		if interval, err := time.ParseDuration(has.MirrorInterval); diff.Value(&d, err != nil || interval != want.Duration, "mirrorInterval", want.Duration.String(), has.MirrorInterval) {
			edit.MirrorInterval = new(want.Duration.String())
			d.Of("mirrorInterval").Hint = "only a mirror has an interval"
		}
	}
	if o.req.Observing() {
		for _, field := range o.unmetFields() {
			diff.Unreadable(&d, true, field.field)
		}
	}
	return edit, d
}

// unlessExternal leaves a unit alone while a link takes its place. Either value would remove the link.
func unlessExternal[Link any](wanted *bool, link *Link) *bool {
	if link != nil {
		return nil
	}
	return wanted
}

// takesMergeSettings reports whether pull requests are on, or about to be.
func (o *object) takesMergeSettings() bool {
	return ptr.Deref(o.spec.HasPullRequests, o.has.HasPullRequests)
}

func (o *object) mergeDifferences() (d diff.Diff) {
	o.compareMergeSettings(&d)
	return d.Differing()
}

func (o *object) compareMergeSettings(d *diff.Diff) forgejo.MergeEdit {
	spec, has := o.spec, &o.has
	edit := forgejo.MergeEdit{
		AllowMergeCommits:             diff.Field(d, "allowMergeCommits", spec.AllowMergeCommits, has.AllowMergeCommits),
		AllowRebase:                   diff.Field(d, "allowRebase", spec.AllowRebase, has.AllowRebase),
		AllowRebaseExplicit:           diff.Field(d, "allowRebaseExplicit", spec.AllowRebaseExplicit, has.AllowRebaseExplicit),
		AllowSquashMerge:              diff.Field(d, "allowSquashMerge", spec.AllowSquashMerge, has.AllowSquashMerge),
		AllowFastForwardOnlyMerge:     diff.Field(d, "allowFastForwardOnlyMerge", spec.AllowFastForwardOnlyMerge, has.AllowFastForwardOnlyMerge),
		AllowRebaseUpdate:             diff.Field(d, "allowRebaseUpdate", spec.AllowRebaseUpdate, has.AllowRebaseUpdate),
		DefaultDeleteBranchAfterMerge: diff.Field(d, "defaultDeleteBranchAfterMerge", spec.DefaultDeleteBranchAfterMerge, has.DefaultDeleteBranchAfterMerge),
		DefaultAllowMaintainerEdit:    diff.Field(d, "defaultAllowMaintainerEdit", spec.DefaultAllowMaintainerEdit, has.DefaultAllowMaintainerEdit),
		IgnoreWhitespaceConflicts:     diff.Field(d, "ignoreWhitespaceConflicts", spec.IgnoreWhitespaceConflicts, has.IgnoreWhitespaceConflicts),
		DefaultMergeStyle:             diff.Field(d, "defaultMergeStyle", spec.DefaultMergeStyle, has.DefaultMergeStyle),
		DefaultUpdateStyle:            diff.Field(d, "defaultUpdateStyle", o.updateStyle(), has.DefaultUpdateStyle),
	}
	if has.AllowManualMerge != nil || !o.takesMergeSettings() {
		edit.AllowManualMerge = diff.Field(d, "allowManualMerge", spec.AllowManualMerge, isOn(has.AllowManualMerge))
		edit.AutodetectManualMerge = diff.Field(d, "autodetectManualMerge", spec.AutodetectManualMerge, isOn(has.AutodetectManualMerge))
	}
	return edit
}

// updateStyle returns the spec's, if the server has such a setting.
func (o *object) updateStyle() *string {
	if !o.server().Has(forgejo.UpdateStyle) {
		return nil
	}
	return o.spec.DefaultUpdateStyle
}

// patch sends an edit, unless that is empty.
func (o *object) patch(ctx context.Context, change managed.Change, edit forgejo.RepositoryEdit) error {
	if edit == (forgejo.RepositoryEdit{}) {
		return nil
	}
	change.Object = o
	after, err := managed.Send(ctx, o.req, change, forgejo.EditRepository(o.has.Owner.Login, o.has.Name, edit))
	if err == nil {
		o.has = after
		o.noteUnshown(edit)
		return nil
	}
	if forgejo.IsSettled(err) && change.Fields.Without("private").Differs() {
		// Another field may have been at fault. If the edit went far enough to rename the repository, this fails too, and is retried.
		if err := o.makePrivate(ctx); err != nil {
			return err
		}
	}
	if edit.Name != nil && forgejo.StatusOf(err) == http.StatusUnprocessableEntity {
		if other, findErr := o.req.API().Repository(ctx, o.has.Owner.Login, *edit.Name); findErr == nil && other.ID != o.has.ID {
			return problem.Stalled(v1alpha1.ReasonAlreadyExists, "%s cannot be renamed, because %s exists; choose another spec.name",
				o.has.FullName, other.FullName).On(resource.Repository.WithID(other.ID))
		}
	}
	return err
}

// makePrivate changes nothing else, and only if the spec asks for it.
func (o *object) makePrivate(ctx context.Context) error {
	if !ptr.Deref(o.spec.Private, false) || o.has.Private {
		return nil
	}
	return o.patch(ctx, managed.Change{Fields: diff.Sets("private", true, false)}, forgejo.RepositoryEdit{Private: new(true)})
}
