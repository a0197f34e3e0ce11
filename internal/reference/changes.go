package reference

import (
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// InvitationHint is the usual reason why a team does not have a member who was added.
const InvitationHint = "it may have sent invitations, which the users have yet to accept"

// Changes turn a list on the server into the spec's. The zero value is that of an unmanaged list, and changes nothing.
type Changes struct {
	Add    []*Reference
	Remove []forgejo.Account
	// Hint goes into each difference.
	Hint string

	list *List
	has  []forgejo.Account
	// meant are the accounts that a pending entry stood for, and inDoubt those that one may stand for.
	meant, inDoubt []forgejo.Account
	// postponed are those that would be removed, but for [Changes.PostponeRemovals].
	postponed []forgejo.Account
	// meanings say whom each entry means.
	meanings diff.Diff
}

func (c *Changes) keepAsMeant(account forgejo.Account) {
	c.meant = append(c.meant, account)
	c.Remove = slices.DeleteFunc(c.Remove, func(other forgejo.Account) bool { return other == account })
}

func (c *Changes) keepInDoubt(accounts []forgejo.Account) {
	for _, account := range accounts {
		if !slices.Contains(c.inDoubt, account) {
			c.inDoubt = append(c.inDoubt, account)
		}
	}
	c.Remove = slices.DeleteFunc(c.Remove, func(account forgejo.Account) bool { return slices.Contains(c.inDoubt, account) })
}

// PostponeRemovals leaves everybody on the list for now.
func (c *Changes) PostponeRemovals() { c.postponed, c.Remove = c.Remove, nil }

// Items describes the list entry by entry.
func (c Changes) Items() diff.Diff {
	if c.list == nil {
		return nil
	}
	complete := diff.Complete(c.list.Field)
	complete.Spared, complete.Deactivated = logins(c.inDoubt), new(logins(slices.DeleteFunc(slices.Clone(c.has), func(account forgejo.Account) bool {
		entry := c.list.EntryFor(account)
		return entry == nil || entry.Kind != resource.User || account.CanSignIn()
	})))
	d := append(slices.Clone(c.meanings), complete)
	for _, entry := range c.Add {
		d = append(d, c.addition(entry))
	}
	for _, account := range c.has {
		if slices.Contains(c.Remove, account) {
			d = append(d, c.removal(account))
			continue
		}
		kept := diff.Keeps(c.list.Field, account.Login)
		kept.Withheld = slices.Contains(c.postponed, account) || slices.Contains(c.inDoubt, account)
		d = append(d, kept)
	}
	return d
}

func (c Changes) addition(entry *Reference) diff.Item {
	item := diff.Gains(c.list.Field, entry.Name()).With(diff.WidensAccess)
	item.Hint = c.Hint
	return item
}

func (c Changes) removal(account forgejo.Account) diff.Item {
	item := diff.Loses(c.list.Field, account.Login)
	item.Hint = c.Hint
	return item
}

// Apply calls add and remove for each change, with its description for the guard. Additions come first,
// so that a last owner has a successor. An entry that turns out not to be ready becomes pending, and holds up no other.
func (c Changes) Apply(add func(*Reference, diff.Diff) error, remove func(forgejo.Account, diff.Diff) error) error {
	addUnlessPending := func(entry *Reference) error {
		err := add(entry, diff.Diff{c.addition(entry)})
		if problem.HasReason(err, v1alpha1.ReasonDependencyNotReady) {
			entry.Pending = problem.Of(err)
			return nil
		}
		return err
	}
	return problem.InTurn(
		func() error { return problem.Each(c.Add, addUnlessPending) },
		func() error {
			return problem.Each(c.Remove, func(account forgejo.Account) error { return remove(account, diff.Diff{c.removal(account)}) })
		},
	)
}
