package webhook

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// overlay returns what a hook has, overlaid with what the spec sets. The events stand in for the spec's, if that has any. It needs readValues.
func (c *client) overlay(has forgejo.HookSettings, events []string) (forgejo.HookSettings, diff.Diff) {
	var d diff.Diff
	spec, want := &c.obj.Spec, has
	want.Config = map[string]string{}
	maps.Copy(want.Config, has.Config)
	configure := func(field, key string, value *string) {
		if value != nil && diff.Entry(&d, *value != has.Config[key], field, key, *value, has.Config[key]) {
			want.Config[key] = *value
		}
	}
	// An address can hold a credential, so neither it nor the header is ever shown.
	if diff.Secret(&d, c.values.url != has.Config["url"], c.urlField(), has.Config["url"]) {
		d.WidensIf(has.Config["url"] != "", c.urlField())
		// The header was meant for the former address.
		want.Config["url"], want.AuthorizationHeader = c.values.url, ""
	}
	configure("contentType", "content_type", spec.ContentType)
	if slack := spec.Slack; slack != nil {
		configure("slack", "channel", new(strings.TrimSpace(slack.Channel)))
		configure("slack", "username", slack.Username)
		configure("slack", "icon_url", slack.IconURL)
		configure("slack", "color", slack.Color)
	}
	if len(spec.Events) > 0 && diff.Value(&d, !slices.Equal(events, has.Events), "events", events, has.Events) {
		want.Events = events
	}
	want.BranchFilter = diff.Overlay(&d, "branchFilter", spec.BranchFilter, has.BranchFilter)
	if header := c.values.authorization; header != nil {
		want.AuthorizationHeader = *header
		diff.Secret(&d, *header != has.AuthorizationHeader, "authorizationHeaderSecretRef", has.AuthorizationHeader)
	} else {
		diff.Unreadable(&d, want.AuthorizationHeader != has.AuthorizationHeader, "authorizationHeaderSecretRef")
	}
	want.Active = diff.Overlay(&d, "active", spec.Active, has.Active)
	return want, d
}

type changes struct {
	hook *object
	// settings can be edited, and immutable are what only a new hook can change.
	settings, immutable diff.Diff
}

func (c *changes) Items() diff.Diff { return slices.Concat(c.settings, c.immutable) }

func (o *object) Compare(ctx context.Context) (managed.Changes, error) {
	if err := o.readValues(ctx); err != nil {
		return nil, err
	}
	events := o.attainableEvents()
	if o.req.Observing() {
		// An observer is not told when it is up to date, and must not pass for that without an event.
		if err := o.checkDelivers(); err != nil {
			return nil, err
		}
		events = o.specEvents()
	}
	c, spec := &changes{hook: o}, &o.obj.Spec
	_, c.settings = o.overlay(o.has.HookSettings, events)
	diff.Unreadable(&c.settings, o.isMarked(), "branchFilter")
	diff.Field(&c.immutable, "type", spec.Type, o.has.Type)
	diff.Unreadable(&c.immutable, spec.SecretRef != nil && o.values.hash != o.obj.Status.AppliedHash && !o.req.Observing(), "secretRef")
	return c, nil
}

func (c *changes) Apply(ctx context.Context) (_ managed.Object, err error) {
	o := c.hook
	if !o.hasWantedURL() {
		if err := o.checkMayChangeURL(ctx); err != nil {
			return nil, err
		}
	}
	if why := c.whyReplace(); why != "" {
		if refusal := o.checkMayReplace(why); refusal != nil {
			return o.editInstead(ctx, refusal)
		}
		if o, err = o.replace(ctx); err != nil {
			return nil, err
		}
	}
	if err := o.edit(ctx); err != nil {
		return nil, err
	}
	// Both hooks deliver now, so the former goes whatever else is amiss.
	if err := o.req.DeletePredecessors(ctx); err != nil {
		return nil, err
	}
	return o.sibling(ctx, o.has.ID)
}

// checkMayChangeURL keeps a hook from becoming another's duplicate, and asks before it loses a header that the spec does
// not give. An address that was changed on the server is put back without asking.
func (o *object) checkMayChangeURL(ctx context.Context) error {
	other, err := managed.FindSibling(ctx, o.req, o.at, func(other *object) bool { return other.hasWantedURL() && !o.req.Supersedes(other.has.ID) })
	if err == nil {
		return problem.Stalled(v1alpha1.ReasonAlreadyExists, "webhook %s already has that address; delete it, or choose another address",
			other.Identity().Name).On(names.WithID(other.has.ID))
	} else if !problem.IsAbsent(err) {
		return err
	}
	if o.has.AuthorizationHeader == "" || o.values.authorization != nil || o.req.IsDrift(o.urlField()) || o.req.Consents(problem.Replace) {
		return nil
	}
	return problem.Stalled(v1alpha1.ReasonDisruptiveUpdateRefused, "webhook %s has an Authorization header that is not from this spec, and that is never sent to another address; "+
		"set spec.authorizationHeaderSecretRef, or, to change the address and lose the header, %s", o.Identity().Name, problem.AskConsent(problem.Replace))
}

// edit sends those of the spec's settings that an edit can change. For a new hook, that also removes the marker and switches the hook on.
func (o *object) edit(ctx context.Context) error {
	has := o.has.HookSettings
	if o.isMarked() {
		base, err := o.base(ctx)
		if err != nil {
			return err
		}
		has.Active, has.BranchFilter = base.Active, base.BranchFilter
	}
	settings, d := o.overlay(has, o.editedEvents())
	if o.isMarked() {
		d = append(d.Without("active", "branchFilter"), diff.Sets("branchFilter", settings.BranchFilter, o.req.Marker())...)
		diff.Field(&d, "active", &settings.Active, o.has.Active)
	}
	if !d.Differs() {
		return nil
	}
	return o.req.Write(ctx, o, d, forgejo.EditHook(o.at.Scope, o.has.ID, settings))
}

// base returns the last predecessor that was in use, or else the defaults.
func (o *object) base(ctx context.Context) (forgejo.Hook, error) {
	base := defaults()
	for _, old := range o.obj.Status.Superseded {
		if predecessor, err := o.sibling(ctx, old.ID); err == nil && !predecessor.isMarked() {
			base = predecessor.has
		} else if err != nil && !problem.IsAbsent(err) {
			return base, err
		}
	}
	return base, nil
}
