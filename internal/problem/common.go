package problem

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// ErrAbsent is the result of a search that found nothing.
var ErrAbsent = errors.New("no such object")

// IsAbsent reports whether a search found nothing, or the server answered 404.
func IsAbsent(err error) bool { return errors.Is(err, ErrAbsent) || forgejo.IsNotFound(err) }

// NameIsFree is [IsAbsent] for a lookup by name. A redirect is what is left of a rename.
func NameIsFree(err error) bool { return IsAbsent(err) || forgejo.IsFormerName(err) }

// IsOutOfTurn reports whether a resource has to wait for something else, or has lost a race.
// That is usual when resources are applied or deleted together.
func IsOutOfTurn(err error) bool {
	return HasReason(err, v1alpha1.ReasonDependencyNotReady) || HasReason(err, v1alpha1.ReasonDeletionBlocked) || HasReason(err, v1alpha1.ReasonConflict)
}

// ChangedMeanwhile returns the problem that the server changed between two requests.
func ChangedMeanwhile(err error) *Problem {
	p := Transient(v1alpha1.ReasonConflict, "something changed on the server meanwhile (%v); this is retried", err)
	if forgejo.IsNotFound(err) {
		p.Message += "; if it lasts, the server has that feature turned off, or hides it from the instance's token"
	}
	return p
}

// Mismatch returns the problem that the server is not the one on which the resource got its object.
func Mismatch(noun, name, evidence string) *Problem {
	return Stalled(v1alpha1.ReasonIdentityMismatch, "this resource's %s %s is not on the server: %s; if the instance names the right server, %s",
		noun, name, evidence, AskConsent(Recreate))
}

// IsMismatch reports whether the error is a [Mismatch].
func IsMismatch(err error) bool { return HasReason(err, v1alpha1.ReasonIdentityMismatch) }

// IsLost reports whether an object is absent, or its id belongs to another object.
func IsLost(err error) bool { return IsAbsent(err) || IsMismatch(err) }

// IsRefusal reports whether tenancy refused.
func IsRefusal(err error) bool { return HasReason(err, v1alpha1.ReasonNamespaceNotAllowed) }

// A Disruption is an act that needs the consent of an annotation.
type Disruption string

// The disruptions, as the annotation spells them.
const (
	Recreate     Disruption = "recreate"
	Replace      Disruption = "replace"
	Transfer     Disruption = "transfer"
	RemoveLabels Disruption = "remove-labels"
	ApplySpec    Disruption = "apply-spec"
)

// IsGivenBy reports whether a value of the annotation consents to the disruption.
func (d Disruption) IsGivenBy(annotation string) bool {
	given, _, _ := strings.Cut(annotation, ":")
	return strings.EqualFold(strings.TrimSpace(given), string(d))
}

// AskConsent returns the end of a message, which says how to consent.
func AskConsent(to Disruption) string {
	return fmt.Sprintf("set the annotation %s to %s:<any new value>", v1alpha1.AnnotationAllowDisruptiveUpdate, to)
}

// IsUnsendable reports whether a request was not sent because a name in it cannot go into a path.
func IsUnsendable(err error) bool {
	_, ok := errors.AsType[*forgejo.NameError](err)
	return ok
}

// Each calls do for the items in turn, and stops at the first failure. An item whose name
// cannot be sent holds up no other, and its error is returned at the end.
func Each[T any](items []T, do func(T) error) error {
	var skipped error
	for _, item := range items {
		err := do(item)
		if err != nil && !IsUnsendable(err) {
			return err
		}
		skipped = cmp.Or(skipped, err)
	}
	return skipped
}

// InTurn is [Each] for steps of different kinds.
func InTurn(steps ...func() error) error {
	return Each(steps, func(step func() error) error { return step() })
}

// IsAboutOneWrite reports whether the server has turned a write down for a reason that need not apply to the next.
func IsAboutOneWrite(err error) bool {
	return forgejo.IsSettled(err) && !Of(err).Outage || HasReason(err, v1alpha1.ReasonAlreadyExists) || IsUnsendable(err)
}

// Regardless is [InTurn] for steps that do not depend on one another. It goes on past a write that
// is turned down, so that a bad value keeps nobody's access alive, and returns the first such failure.
func Regardless(steps ...func() error) error {
	var refusal error
	for _, step := range steps {
		err := step()
		if err != nil && !IsAboutOneWrite(err) {
			return err
		}
		refusal = cmp.Or(refusal, err)
	}
	return refusal
}
