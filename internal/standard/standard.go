// Package standard says what ForgejoRepositoryStandards ask of a repository. It is a pure function of the
// standards and the repository's resource, so the queue, the webhook, the reconcile and the commands cannot disagree.
package standard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A Standard is one, compiled. It does not change.
type Standard struct {
	*v1alpha1.ForgejoRepositoryStandard
	// Paused means that it does nothing, and that what it has done stays.
	Paused bool

	defaults, required v1alpha1.RepositoryRules
	protections        []Protection      // the required ones
	namespaces         *policy.Selection // nil for all
	// auditMark changes with what is required.
	auditMark mark
}

// A Set is standards in the order of their names, so that nothing depends on the order in which they came.
type Set []*Standard

// Compile returns the standards as a set. They must not be modified afterwards.
func Compile(all ...*v1alpha1.ForgejoRepositoryStandard) Set { return Set(nil).With(all) }

// With returns a set of these standards in place of the present ones. It compiles only those that differ.
func (set Set) With(all []*v1alpha1.ForgejoRepositoryStandard) (next Set) {
	for _, obj := range all {
		s := set.Named(obj.Name)
		if !s.Is(obj) {
			s = compile(obj)
		}
		next = append(next, s)
	}
	slices.SortFunc(next, func(a, b *Standard) int { return cmp.Compare(a.Name, b.Name) })
	return next
}

func compile(obj *v1alpha1.ForgejoRepositoryStandard) *Standard {
	s := &Standard{ForgejoRepositoryStandard: obj, Paused: IsPaused(obj), defaults: normalized(obj.Spec.Defaults), required: normalized(obj.Spec.Required)}
	for i, label := range s.required.Labels {
		s.required.Labels[i].Archived = cmp.Or(label.Archived, new(false)) // An archived label is not offered.
	}
	closeLists(&s.required)
	if obj.Spec.Match.Namespaces != nil {
		s.namespaces = new(policy.Select(*obj.Spec.Match.Namespaces))
	}
	open := s.leftOpen()
	for i, rule := range s.required.BranchProtections {
		s.protections = append(s.protections, Protection{obj.Name, rule, open[i]})
	}
	s.auditMark = markOf(obj.Name, digest.Of(s.required, open))
	return s
}

// Is reports whether the standard, which may be nil, is compiled from this version.
func (s *Standard) Is(obj *v1alpha1.ForgejoRepositoryStandard) bool {
	return s != nil && s.UID == obj.UID && s.Generation == obj.Generation && s.Paused == IsPaused(obj)
}

// Same reports whether two sets, of which one is [Set.With] the other, have the same versions.
func (set Set) Same(other Set) bool { return slices.Equal(set, other) }

// Seeks reports whether the standard is looking for undeclared repositories.
func (s *Standard) Seeks() bool { return !s.Paused && s.Undeclared() != v1alpha1.UndeclaredIgnore }

// IsPaused counts a standard that cannot be decoded, since it may have lost the field that narrows it.
func IsPaused(obj *v1alpha1.ForgejoRepositoryStandard) bool {
	_, paused := obj.Annotations[v1alpha1.AnnotationPaused]
	return paused || resource.IsMalformed(obj)
}

// Validate returns what is wrong with a standard that the schema cannot see.
func (s *Standard) Validate() error {
	if s.namespaces == nil {
		return nil
	}
	return s.namespaces.Err
}

// Named returns nil if there is no such standard.
func (set Set) Named(name string) *Standard {
	if i := slices.IndexFunc(set, func(s *Standard) bool { return s.Name == name }); i >= 0 {
		return set[i]
	}
	return nil
}

// Where returns the standards that pass the test.
func (set Set) Where(test func(*Standard) bool) (some Set) {
	for _, s := range set {
		if test(s) {
			some = append(some, s)
		}
	}
	return some
}

// On returns the standards for an instance's server. serverOf gives an instance's normalized URL, or "".
func (set Set) On(instance string, serverOf func(instance string) string) Set {
	return set.Where(func(s *Standard) bool {
		own := s.Spec.InstanceRef.Name
		return own == instance || serverOf(own) != "" && serverOf(own) == serverOf(instance)
	})
}

// Enforces reports whether the mode is Enforce.
func (s *Standard) Enforces() bool { return s.Spec.Mode == v1alpha1.StandardEnforce }

// Undeclared returns the policy in effect. An audit adopts nothing.
func (s *Standard) Undeclared() v1alpha1.UndeclaredPolicy {
	policy := cmp.Or(s.Spec.Undeclared.Policy, v1alpha1.UndeclaredIgnore)
	if policy == v1alpha1.UndeclaredAdopt && !s.Enforces() {
		return v1alpha1.UndeclaredObserve
	}
	return policy
}

// MatchesName reports whether match.repositories has the full name.
func (s *Standard) MatchesName(name string) bool {
	return policy.Matches(s.Spec.Match.Repositories, name)
}

// Selects reports whether match.namespaces has the namespace.
func (s *Standard) Selects(namespace string, labels map[string]string) bool {
	return s.namespaces == nil || s.namespaces.Has(namespace, labels)
}

func (s *Standard) matchesTopics(topics []string) bool {
	return len(s.Spec.Match.Topics) == 0 || slices.ContainsFunc(topics, s.asksFor)
}

func (s *Standard) asksFor(topic string) bool {
	return diff.Includes(s.Spec.Match.Topics, []string{topic})
}

// GivesTeam reports whether any standard may link the team to the repository with this full name.
func (set Set) GivesTeam(team, repository string) bool {
	isTeam := func(ref v1alpha1.TeamReference) bool { return strings.EqualFold(string(ref.RemoteName), team) }
	return slices.ContainsFunc(set, func(s *Standard) bool {
		return s.Enforces() && s.MatchesName(repository) && slices.ContainsFunc(slices.Concat(s.required.Teams, s.defaults.Teams), isTeam)
	})
}

// End returns the first moment at which an exception no longer holds, or the zero time.
func End(exception *v1alpha1.StandardException) time.Time {
	lastDay, err := time.Parse(time.DateOnly, exception.Until)
	if err != nil {
		return time.Time{} // It is empty, since the schema admits only dates.
	}
	return lastDay.AddDate(0, 0, 1)
}

// exceptionFor returns the first that holds for the name, or nil.
func (s *Standard) exceptionFor(name string, now time.Time) *v1alpha1.StandardException {
	for i := range s.Spec.Except {
		exception := &s.Spec.Except[i]
		if end := End(exception); (end.IsZero() || now.Before(end)) && policy.Matches(exception.Repositories, name) {
			return exception
		}
	}
	return nil
}
