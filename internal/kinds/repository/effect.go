package repository

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// An unmet field is not in effect, and no write that the operator may send would change that. It holds up nothing else.
type unmet struct {
	field string
	why   *problem.Problem
}

func (o *object) unmetFields() (all []unmet) {
	spec, has := o.spec, &o.has
	add := func(field string, why *problem.Problem) {
		if why != nil {
			all = append(all, unmet{field, why})
		}
	}
	add("hasIssues", o.checkNotExternal("hasIssues", spec.HasIssues, has.ExternalTracker != nil, "tracker"))
	add("hasWiki", o.checkNotExternal("hasWiki", spec.HasWiki, has.ExternalWiki != nil, "wiki"))
	if has.Mirror && ptr.Deref(spec.HasPullRequests, false) {
		add("hasPullRequests", problem.Stalled(v1alpha1.ReasonInvalidSpec, "%s is a mirror, which takes no pull requests; leave out spec.hasPullRequests", has.FullName))
	}
	if !o.takesMergeSettings() {
		for _, item := range o.mergeDifferences() {
			add(item.Field, problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.%s needs pull requests, which are off in %s; set spec.hasPullRequests: true, or leave it out", item.Field, has.FullName))
		}
	}
	if style := spec.DefaultMergeStyle; style != nil && !has.AllowsMergeStyle(*style) {
		add("defaultMergeStyle", problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.defaultMergeStyle is %s, which %s does not allow; "+
			"turn on pull requests and allow that style, or choose another", *style, has.FullName))
	}
	require := func(field string, set bool, capability forgejo.Capability) {
		if set {
			add(field, problem.Of(remote.Require(o.req.Instance(), capability, "spec."+field)))
		}
	}
	require("wikiBranch", spec.WikiBranch != nil, forgejo.WikiSettings)
	require("globallyEditableWiki", spec.GloballyEditableWiki != nil, forgejo.WikiSettings)
	require("defaultUpdateStyle", spec.DefaultUpdateStyle != nil, forgejo.UpdateStyle)
	if isOn(spec.GloballyEditableWiki) && !o.getsBuiltInWiki() {
		add("globallyEditableWiki", problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.globallyEditableWiki needs the built-in wiki, which is off in %s; turn that on, or leave the field out", has.FullName))
	}
	if spec.EnablePrune != nil && !has.Mirror {
		add("enablePrune", problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.enablePrune is for a mirror, and %s is none; leave it out", has.FullName))
	}
	add("migrate", o.checkMirrorSource())
	add("mirrorInterval", o.checkMirrorRuns())
	return all
}

// checkNotExternal is about a unit that the spec turns off. Gitea would forget the external one's address, and Forgejo would do nothing.
func (o *object) checkNotExternal(field string, wanted *bool, external bool, noun string) *problem.Problem {
	if !external || ptr.Deref(wanted, true) {
		return nil
	}
	return problem.Stalled(v1alpha1.ReasonNotApplied, "spec.%s is false, but %s links to an external %s, which is never removed for you; "+
		"turn that off in the repository's settings, or leave the field out", field, o.has.FullName, noun)
}

func (o *object) OnUpToDate(ctx context.Context) error {
	if o.req.Observing() {
		return nil
	}
	o.req.SetUnverified("defaultMergeStyle", ptr.Deref(o.spec.DefaultMergeStyle, "") == forgejo.MergeStyleManual && o.has.AllowManualMerge == nil)
	o.describeUnshown()
	// This comes first, because it may have something to record.
	err := o.checkMirrorCredentials(ctx)
	if all := o.unmetFields(); len(all) > 0 {
		return all[0].why
	}
	return err
}
