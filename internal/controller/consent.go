package controller

import (
	"fmt"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// consent returns the annotation that consents to the action, unless that is absent or used up.
func (p *pass) consent(action string) (string, bool) {
	value := shorten(p.subject.obj.GetAnnotations()[v1alpha1.AnnotationAllowDisruptiveUpdate])
	given, _, _ := strings.Cut(value, ":")
	return value, strings.EqualFold(strings.TrimSpace(given), action) && value != p.status.UsedConsent
}

// useConsent reports whether the resource consents to an action that ends in a new object.
func (p *pass) useConsent(action string) bool {
	consent, ok := p.consent(action)
	if ok {
		p.usingConsent = consent
	}
	return ok
}

func askConsent(action string) string {
	return fmt.Sprintf("set the annotation %s to %s:<any new value>", v1alpha1.AnnotationAllowDisruptiveUpdate, action)
}

// mayReplace returns nil if the resource consents to replacing its object, which differs as described.
func (p *pass) mayReplace(difference string) error {
	if p.useConsent("replace") {
		return nil
	}
	return stalled(v1alpha1.ReasonDisruptiveUpdateRefused, "%s %s %s, which cannot be changed in place; make the spec agree, or, to delete it and make a new one, %s",
		p.kind.noun, p.status.RemoteName, difference, askConsent("replace"))
}

// transfer runs move if the resource consents to a transfer, and uses the consent up.
func (p *pass) transfer(from, to string, move func() error) error {
	consent, ok := p.consent("transfer")
	if !ok {
		return stalled(v1alpha1.ReasonDisruptiveUpdateRefused, "%s %s belongs to %s, not to %s; name that owner in the spec, or, to transfer it, %s",
			p.kind.noun, p.status.RemoteName, from, to, askConsent("transfer"))
	}
	if err := move(); err != nil {
		return err
	}
	p.status.UsedConsent = consent
	return nil
}
