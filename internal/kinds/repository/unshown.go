package repository

import (
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// Some settings can be written and not read. They are sent when their digest is not that in status.appliedHash.

type unshownSetting struct {
	field string
	// want is nil unless the spec sets it, the server hides it, and it can take effect.
	want *bool
	// sent is its place in an edit.
	sent **bool
}

func (o *object) unshownSettings(edit *forgejo.RepositoryEdit) []unshownSetting {
	when := func(applies bool, want *bool) *bool {
		if !applies {
			return nil
		}
		return want
	}
	spec, hidesMerges := o.spec, o.has.AllowManualMerge == nil && o.takesMergeSettings()
	return []unshownSetting{
		{"enablePrune", when(o.has.Mirror, spec.EnablePrune), &edit.EnablePrune},
		{"allowManualMerge", when(hidesMerges, spec.AllowManualMerge), &edit.AllowManualMerge},
		{"autodetectManualMerge", when(hidesMerges, spec.AutodetectManualMerge), &edit.AutodetectManualMerge},
	}
}

// unshownDigest is empty if there is no such setting.
func (o *object) unshownDigest() string {
	values := map[string]bool{}
	for _, setting := range o.unshownSettings(&forgejo.RepositoryEdit{}) {
		if setting.want != nil {
			values[setting.field] = *setting.want
		}
	}
	if len(values) == 0 {
		return ""
	}
	return digest.Of(values)
}

func (o *object) compareUnshown(edit *forgejo.RepositoryEdit) (d diff.Diff) {
	if o.req.Observing() || o.unshownDigest() == o.obj.Status.AppliedHash {
		return nil
	}
	for _, setting := range o.unshownSettings(edit) {
		if diff.Unreadable(&d, setting.want != nil, setting.field) {
			*setting.sent = setting.want
		}
	}
	return d
}

// noteUnshown is called with an edit that the server has accepted.
func (o *object) noteUnshown(edit forgejo.RepositoryEdit) {
	for _, setting := range o.unshownSettings(&edit) {
		if setting.want != nil && *setting.sent == nil {
			return
		}
	}
	o.obj.Status.AppliedHash = o.unshownDigest()
}

// describeUnshown is called once nothing differs.
func (o *object) describeUnshown() {
	o.obj.Status.AppliedHash = o.unshownDigest()
	for _, setting := range o.unshownSettings(&forgejo.RepositoryEdit{}) {
		o.req.SetUnverified(setting.field, setting.want != nil)
	}
}
