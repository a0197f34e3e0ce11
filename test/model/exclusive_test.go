package model

import "slices"

// exclusive returns the kinds that a spec of this kind can make exclusive.
func (k kind) exclusive() []kind {
	return slices.DeleteFunc([]kind{hook, deployKey, secret, variable, mirror}, func(child kind) bool { return lists[k][child] == "" })
}

// judgeUndeclared is for the deletion of an object of another kind than the resource's.
func (w *world) judgeUndeclared(r *resource, wr *write) {
	o := wr.target
	w.seen["remove what is undeclared"]++
	if !r.spec.exclusive || r.deleting || !slices.Contains(r.kind.exclusive(), o.kind) {
		w.violate(ruleConsent, "%s sends %s, and nobody told it to remove what is undeclared", r, wr.Request)
		return
	}
	w.checkOwns(r, o.parent, "sends "+wr.String()+" into")
	if holder := first(w.live, func(other *resource) bool { return other.reliesOn(o) }); holder != nil {
		w.violate(ruleRivals, "%s sends %s, although %s declares %s", r, wr.Request, holder, o)
	}
	if !w.instances[r.spec.instance].open && !w.allow[r.namespace].has("kinds", "Forgejo"+string(o.kind)) {
		w.violate(ruleTenancy, "%s sends %s, but no rule allows that kind", r, wr.Request)
	}
}

// reliesOn reports whether the object is the resource's, or its predecessor, or one that it has made and not yet recorded.
func (r *resource) reliesOn(o *object) bool {
	c := r.claims[o.key]
	switch {
	case c == nil:
		return false
	case !r.status.owning():
		return !c.recorded && !r.deleting
	default:
		return r.status.key == o.key || slices.ContainsFunc(r.status.Superseded, func(old struct{ ID int64 }) bool { return old.ID == o.id })
	}
}
