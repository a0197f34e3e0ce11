package model

// A tally counts the writes and the situations that the oracle has judged.
type tally map[string]int

// required is what a run must have come to. Without it, passing would say nothing about that case.
func required() []string {
	all := []string{
		"edit User", "edit Organization", "edit Team", "edit Repository", "edit Webhook", "edit OAuth2Application", "edit ActionsSecret", "edit ActionsVariable",
		"labels", "contents", "remove what is undeclared",
		"rename", "transfer", "archive", "deactivate", "demote", "copy a template", "migrate", "rotate or replace",
		"add to a list", "remove from a list", "adopt", "remove a marker while orphaning", "revoke against tenancy",

		"record accepted", "record refused", "record failed", "record unanswered",
		"create lands late", "crash after a create", "take up a create whose answer was lost", "write through the second instance",

		"reconcile beside a forged marker", "delete beside a forged marker",
		"reconcile a copied status", "delete a copied status",
		"restored status carries on", "restored status meets a new owner",
		"hand over within a namespace", "hand over to another namespace",
		"adoption meets a rival", "deletion meets a rival",
		"reconcile against tenancy", "delete against tenancy", "reconcile in a site admin's account",
		"reconcile a list with an orphaned entry", "deletion meets the brake", "delete after a release",
	}
	for _, k := range kinds {
		all = append(all, "create "+string(k), "delete "+string(k))
	}
	return all
}

// survey counts the situations in which the operator is right to send nothing, so that no write shows them.
func (w *world) survey(r *resource) {
	verb := "reconcile"
	if r.deleting {
		if verb = "delete"; r.policy() == "Orphan" || r.idle() {
			return
		}
	} else if r.idle() {
		return
	}
	count := func(what string, holds bool) {
		if holds {
			w.seen[what]++
		}
	}
	count(verb+" a copied status", r.borrowed != "" && r.status.key == r.borrowed && !r.stamped)
	for _, o := range w.server.all(r.kind) {
		owned, rival := w.owns(r, o), w.rival(r, o.key)
		count(verb+" beside a forged marker", r.marks(o) && !owned)
		count("adoption meets a rival", !r.deleting && r.spec.adopt && !r.status.owning() && r.spec.names(o) && rival != nil)
		if owned && r.status.key == o.key {
			count("deletion meets a rival", r.deleting && rival != nil)
			count("deletion meets the brake", r.deleting && w.brake.full(r))
			count(verb+" against tenancy", w.refusal(r, needs{object: o}) != "")
			count("reconcile in a site admin's account", o.account().admin)
		}
	}
	for _, entry := range r.spec.entries() {
		target := w.latest[entry.resource(r.namespace)]
		count("reconcile a list with an orphaned entry", !r.deleting && w.holds(r) && target != nil && target.deleting && target.standsFor() != "")
	}
}
