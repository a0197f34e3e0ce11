package standard

import (
	"reflect"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A Subject is what standards match a repository by.
type Subject struct {
	// Names are the full name that it has and the one that its resource wants. A standard holds if it does for either.
	Names, Topics []string

	Namespace       string
	NamespaceLabels map[string]string

	// Undeclared means that it has no resource, or a generated one.
	Undeclared bool
	// Observed means that its resource has managementPolicy Observe, and Owned that this resource has created or adopted it.
	Observed, Owned bool
}

// SubjectOf takes the full name that the resource wants, or "" if that is not known.
func SubjectOf(repo *v1alpha1.ForgejoRepository, wantedName string, namespaceLabels map[string]string) Subject {
	s := Subject{
		Topics: recordOf(repo).Topics, Namespace: repo.Namespace, NamespaceLabels: namespaceLabels,
		Observed: repo.Spec.ManagementPolicy == v1alpha1.Observe, Owned: resource.Owning(repo.Status.Origin),
	}
	if IsGenerated(repo) {
		s.Undeclared, s.Observed, s.Names = true, false, []string{GeneratedFor(repo).FullName}
		return s
	}
	if repo.Status.RemoteName != "" {
		s.Names = append(s.Names, repo.Status.RemoteName)
	}
	if wantedName != "" && (!s.Observed || len(s.Names) == 0) {
		s.Names = append(s.Names, wantedName)
	}
	if repo.Spec.Topics != nil && !s.Observed {
		s.Topics = slices.Concat(s.Topics, *repo.Spec.Topics)
	}
	return s
}

// A Binding is how the standards stand to one repository. The zero value is that of a repository which none matches.
type Binding struct {
	// Enforced standards are applied, and Audited ones only checked. Paused ones would be either.
	Enforced, Audited, Paused Set
	Exemptions                []Exemption
	// ByName are those that hold for the repository, or would if it had the right topic.
	ByName Set

	subject Subject
}

// An Exemption is an exception that keeps a standard from a repository.
type Exemption struct {
	Standard  *Standard
	Exception *v1alpha1.StandardException
}

// Bind matches the standards against a repository.
func (set Set) Bind(subject Subject, now time.Time) Binding {
	b := Binding{subject: subject}
	for _, s := range set {
		if subject.Undeclared && s.Undeclared() == v1alpha1.UndeclaredIgnore || !subject.Undeclared && !s.Selects(subject.Namespace, subject.NamespaceLabels) {
			continue
		}
		holds, exception := s.holdsFor(subject.Names, now)
		if holds {
			b.ByName = append(b.ByName, s)
		}
		switch {
		case !s.matchesTopics(subject.Topics):
		case holds && s.Paused:
			b.Paused = append(b.Paused, s)
		case holds:
			b.add(s)
		case exception != nil:
			b.Exemptions = append(b.Exemptions, Exemption{s, exception})
		}
	}
	return b
}

func (s *Standard) holdsFor(names []string, now time.Time) (holds bool, exception *v1alpha1.StandardException) {
	for _, name := range names {
		if !s.MatchesName(name) {
			continue
		}
		if exception = s.exceptionFor(name, now); exception == nil {
			return true, nil
		}
	}
	return false, exception
}

func (b *Binding) add(s *Standard) {
	applied := s.Enforces()
	switch adopts := s.Undeclared() == v1alpha1.UndeclaredAdopt; {
	case b.subject.Undeclared:
		applied = adopts
	case b.subject.Observed:
		// No generated resource can adopt what this one owns, so the standard works through it.
		applied = adopts && b.subject.Owned
	}
	if applied {
		b.Enforced = append(b.Enforced, s)
	} else {
		b.Audited = append(b.Audited, s)
	}
}

// Active returns the enforced and the audited standards.
func (b Binding) Active() Set { return slices.Concat(b.Enforced, b.Audited) }

// LacksTopic reports whether a standard would hold for the repository if that had another topic.
func (b Binding) LacksTopic() bool {
	return len(b.ByName) > len(b.Enforced)+len(b.Audited)+len(b.Paused)
}

// Resumed returns the binding as it would be if no standard were paused.
func (b Binding) Resumed() Binding {
	paused := b.Paused
	b.Enforced, b.Audited, b.Paused = slices.Clone(b.Enforced), slices.Clone(b.Audited), nil
	for _, s := range paused {
		b.add(s)
	}
	return b
}

// NextChange returns when the first exemption ends, or the zero time.
func (b Binding) NextChange() (next time.Time) {
	for _, exemption := range b.Exemptions {
		if end := End(exemption.Exception); !end.IsZero() && (next.IsZero() || end.Before(next)) {
			next = end
		}
	}
	return next
}

// TopicsToRecord returns those of a repository's topics that a standard asks for, or that are on record already.
// A repository whose topics matter to nobody thus never has its status written for them.
func (b Binding) TopicsToRecord(has, recorded []string) (topics []string) {
	for _, topic := range diff.LowerSet(has) {
		if slices.Contains(recorded, topic) || slices.ContainsFunc(b.ByName, func(s *Standard) bool { return s.asksFor(topic) }) {
			topics = append(topics, topic)
		}
	}
	return topics
}

// The lists of [v1alpha1.RepositoryRules], as the schema spells them.
const (
	Teams             = "teams"
	BranchProtections = "branchProtections"
	TagProtections    = "tagProtections"
	Labels            = "labels"
	Files             = "files"
)

// Concerns reports whether any standard has entries in the list that must be compared with the server's.
func (b Binding) Concerns(list string) bool {
	return b.HasSayIn(list) || slices.ContainsFunc(b.Audited, func(s *Standard) bool { return fieldOf(&s.required, list).Len() > 0 })
}

// HasSayIn reports whether an enforced standard does.
func (b Binding) HasSayIn(path string) bool {
	return slices.ContainsFunc(b.Enforced, func(s *Standard) bool { return s.HasSayIn(path) })
}

// HasSayIn reports whether the standard has the setting or the list that a path lies in.
func (s *Standard) HasSayIn(path string) bool {
	has := func(rules *v1alpha1.RepositoryRules) bool {
		field := fieldOf(rules, TopOf(path))
		return field.IsValid() && (field.Kind() == reflect.Pointer && !field.IsNil() || field.Kind() == reflect.Slice && field.Len() > 0)
	}
	return has(&s.required) || has(&s.defaults)
}
