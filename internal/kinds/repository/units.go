package repository

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// compareTrackers adds to the edit what makes the issue tracker the built-in or the external one that the spec has.
func (o *object) compareTrackers(edit *forgejo.RepositoryEdit) (d diff.Diff) {
	if want := o.spec.InternalTracker; want != nil {
		has := ptr.Deref(o.has.InternalTracker, forgejo.DefaultTracker)
		diff.Field(&d, "internalTracker", new(true), o.has.InternalTracker != nil)
		tracker := forgejo.InternalTracker{
			EnableTimeTracker:                diff.Overlay(&d, "internalTracker.enableTimeTracker", want.EnableTimeTracker, has.EnableTimeTracker),
			AllowOnlyContributorsToTrackTime: diff.Overlay(&d, "internalTracker.allowOnlyContributorsToTrackTime", want.AllowOnlyContributorsToTrackTime, has.AllowOnlyContributorsToTrackTime),
			EnableIssueDependencies:          diff.Overlay(&d, "internalTracker.enableIssueDependencies", want.EnableIssueDependencies, has.EnableIssueDependencies),
		}
		if d.Differs() {
			edit.HasIssues, edit.InternalTracker = new(true), &tracker
		}
	} else if want := o.spec.ExternalTracker; want != nil {
		has := ptr.Deref(o.has.ExternalTracker, forgejo.ExternalTracker{})
		tracker := forgejo.ExternalTracker{
			URL:           diff.Overlay(&d, "externalTracker.url", &want.URL, has.URL),
			Format:        diff.Overlay(&d, "externalTracker.format", want.Format, has.Format),
			Style:         diff.Overlay(&d, "externalTracker.style", want.Style, cmp.Or(has.Style, forgejo.DefaultTrackerStyle)),
			RegexpPattern: diff.Overlay(&d, "externalTracker.regexpPattern", want.RegexpPattern, has.RegexpPattern),
		}
		if d.Differs() {
			edit.HasIssues, edit.ExternalTracker = new(true), &tracker
		}
	}
	return d
}

// compareWiki leaves out what the server lacks, which [object.unmetFields] reports.
func (o *object) compareWiki(edit *forgejo.RepositoryEdit) (d diff.Diff) {
	spec := o.spec
	if want := spec.ExternalWiki; want != nil && diff.Field(&d, "externalWiki.url", &want.URL, ptr.Deref(o.has.ExternalWiki, forgejo.ExternalWiki{}).URL) != nil {
		edit.HasWiki = new(true)
		if want.URL != "" {
			edit.ExternalWiki = &forgejo.ExternalWiki{URL: want.URL}
		}
	}
	if !o.server().Has(forgejo.WikiSettings) {
		return d
	}
	edit.WikiBranch = diff.Field(&d, "wikiBranch", spec.WikiBranch, o.has.WikiBranch)
	if o.getsBuiltInWiki() {
		edit.GloballyEditableWiki = diff.Field(&d, "globallyEditableWiki", spec.GloballyEditableWiki, o.has.GloballyEditableWiki)
		d.WidensIf(isOn(spec.GloballyEditableWiki), "globallyEditableWiki")
	}
	return d
}

// getsBuiltInWiki reports whether that is on, or about to be.
func (o *object) getsBuiltInWiki() bool {
	spec := o.spec
	if o.has.ExternalWiki != nil {
		return spec.ExternalWiki != nil && spec.ExternalWiki.URL == ""
	}
	return ptr.Deref(spec.HasWiki, o.has.HasWiki)
}
