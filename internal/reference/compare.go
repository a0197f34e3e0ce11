package reference

import (
	"context"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// A Comparer compares the lists of one resource with the server's.
//
// An entry that cannot be resolved is no order to remove anybody. The fingerprints remember whom
// each entry meant, so that this account stays and the rest of the list still converges.
type Comparer struct {
	// Known are the fingerprints from the last comparison.
	Known diff.Fingerprints
	// CheckExists makes an entry pending if the server has nobody of its name, or somebody else.
	CheckExists func(context.Context, *Reference) error
}

// Compare takes the accounts on the server's list. A team is an account with only an id and a name.
func (c Comparer) Compare(ctx context.Context, list *List, has []forgejo.Account) (Changes, error) {
	changes := Changes{list: list, has: has}
	changes.Remove = slices.DeleteFunc(slices.Clone(has), func(account forgejo.Account) bool { return list.EntryFor(account) != nil })
	unmatched := c.match(&changes)
	unexplained := slices.Clone(changes.Remove)
	for _, entry := range unmatched {
		means, candidates, err := c.guess(ctx, entry, unexplained)
		if err != nil {
			return Changes{}, err
		}
		changes.meanings = append(changes.meanings, meaning(entry, means))
		// Unless its spec said otherwise, a missing resource's account has the resource's name.
		namesake := slices.IndexFunc(changes.Remove, func(account forgejo.Account) bool { return strings.EqualFold(account.Login, entry.Resource.Name) })
		if namesake >= 0 && entry.RemoteName == "" && means == nobody {
			changes.keepAsMeant(changes.Remove[namesake])
		}
		changes.keepInDoubt(candidates)
	}
	for _, entry := range list.Entries {
		if entry.Pending == nil && !slices.ContainsFunc(has, entry.Is) {
			changes.Add = append(changes.Add, entry)
		}
	}
	return changes, nil
}

// CompareWhole is [Comparer.Compare] for a list that the server shows by name and takes only whole, and adds to the diff.
// It returns the names to send, or nil if the list is unmanaged or as it should be. The server
// refuses such a list for one name that it does not know, so those are left out.
func (c Comparer) CompareWhole(ctx context.Context, d *diff.Diff, list *List, has []string, hint string) ([]string, error) {
	if list == nil {
		return nil, nil
	}
	var present []forgejo.Account
	for _, name := range has {
		present = append(present, forgejo.Account{Login: name})
	}
	var staying []string
	for _, entry := range list.Entries {
		if !slices.ContainsFunc(present, entry.Is) {
			if err := c.CheckExists(ctx, entry); err != nil {
				return nil, err
			}
		} else if entry.Pending != nil {
			// Its resource is still adopting the account.
			staying = append(staying, entry.Name())
		}
	}
	changes, err := c.Compare(ctx, list, present)
	if err != nil {
		return nil, err
	}
	names := append(list.Usable(), slices.Concat(staying, logins(changes.meant), logins(changes.inDoubt))...)
	var whole diff.Diff
	differs := diff.Value(&whole, !diff.SameNames(names, has), list.Field, names, append([]string{}, slices.Sorted(slices.Values(has))...))
	whole[0].Withheld, whole[0].Spared, whole[0].Hint = len(changes.inDoubt) > 0, logins(changes.inDoubt), hint
	whole.WidensIf(!diff.Includes(has, names), list.Field)
	*d = slices.Concat(*d, changes.meanings, whole)
	if !differs {
		return nil, nil
	}
	return names, nil
}

// What an entry means, where that is no name on the server's list.
const (
	// nobody is for an entry that was once seen to mean none of the accounts on the list.
	nobody = ""
	// newcomer is for an entry whose account may have been renamed, and so may be any that is new to the list.
	newcomer = "\x00newcomer"
	// anybody is for an entry whose resource was never seen.
	anybody = "\x00anybody"
)

// meaning returns the item by which the fingerprints remember that the entry means this name.
func meaning(entry *Reference, name string) diff.Item {
	return diff.Item{Difference: diff.Difference{Field: entry.Field, Has: diff.JSON(strings.ToLower(name))}, Entry: "means " + entry.Need()}
}

func (c Comparer) meant(entry *Reference, name string) bool {
	return c.Known.Match(meaning(entry, name))
}

func (c Comparer) remembers(entry *Reference) bool {
	return c.Known.Know(meaning(entry, nobody)) && !c.meant(entry, anybody)
}

// match notes the account that each entry means, or meant before it became pending. It returns the entries that have none.
func (c Comparer) match(changes *Changes) (unmatched []*Reference) {
	for _, entry := range changes.list.Entries {
		i := slices.IndexFunc(changes.has, entry.Is)
		if i < 0 && entry.Pending != nil {
			i = slices.IndexFunc(changes.has, func(account forgejo.Account) bool { return c.meant(entry, account.Login) })
			if i >= 0 {
				changes.keepAsMeant(changes.has[i])
			}
		}
		if i < 0 {
			unmatched = append(unmatched, entry)
		} else {
			changes.meanings = append(changes.meanings, meaning(entry, changes.has[i].Login))
		}
	}
	return unmatched
}

// guess returns what an unmatched entry means, and which of the unexplained accounts it may stand for.
func (c Comparer) guess(ctx context.Context, entry *Reference, unexplained []forgejo.Account) (means string, candidates []forgejo.Account, _ error) {
	newcomers := slices.DeleteFunc(slices.Clone(unexplained), func(account forgejo.Account) bool {
		return c.Known.Know(diff.Keeps(entry.Field, account.Login))
	})
	switch {
	case len(unexplained) == 0, c.meant(entry, nobody):
	case entry.ID != 0 && unexplained[0].ID != 0:
		// The ids have been compared.
	case c.remembers(entry) && len(newcomers) > 0:
		if err := c.CheckExists(ctx, entry); err != nil || entry.Pending != nil {
			return newcomer, newcomers, err
		}
	case !c.remembers(entry) && !entry.ByRemoteName() && entry.ID == 0:
		return anybody, unexplained, nil
	}
	if entry.Pending == nil && entry.ID != 0 {
		return entry.Name(), nil, nil // It is about to be added.
	}
	return nobody, nil, nil
}

func logins(accounts []forgejo.Account) (names []string) {
	for _, account := range accounts {
		names = append(names, account.Login)
	}
	return names
}
