// Package preview has what forgefleet plan says of one resource. Its JSON form is public: add to it, and change nothing.
package preview

import (
	"fmt"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/policy"
)

// An Action is what a reconcile would come to.
type Action string

// The actions.
const (
	ActionNone   Action = "none"
	ActionCreate Action = "create"
	ActionChange Action = "change"
	ActionRefuse Action = "refuse"
	ActionWait   Action = "wait"
	// ActionFail means that the resource could not be compared, so that nothing is known of it.
	ActionFail Action = "fail"
	// ActionDelete means that the resource is deleted. Its DeletionPolicy says what becomes of the object.
	ActionDelete Action = "delete"
	// ActionUnknown means that whoever runs the plan lacks a right that the comparison needs. Any differences are those of the spec, and
	// have a risk unless they are harmless whatever the server has.
	ActionUnknown Action = "unknown"
)

// A HiddenError is for a read that the operator may make, and whoever runs the plan may not.
type HiddenError struct{ What string }

func (e HiddenError) Error() string {
	return "the comparison needs " + e.What + ", which you may not read"
}

// A Preview is what a reconcile would do on the server.
type Preview struct {
	Action Action `json:"action"`
	// Object is such as "repository acme/website".
	Object string `json:"object"`
	Adopts bool   `json:"adopts,omitempty"`
	// Replaces means that the change makes a new object and deletes the present one.
	Replaces    bool              `json:"replaces,omitempty"`
	Differences []diff.Difference `json:"differences,omitempty"`
	// Reason and Message are as the status would show them after a refusal or while it waits, which can also follow a write. A failure has them too.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`

	// DeletionPolicy is the one that is carried out. It is Orphan whenever the server stays as it is.
	DeletionPolicy v1alpha1.DeletionPolicy `json:"deletionPolicy,omitempty"`
	// HandedTo is the resource that takes the object over from one that is deleted.
	HandedTo string `json:"handedTo,omitempty"`
	// Concealed means that the server's values are left out.
	Concealed bool   `json:"concealed,omitempty"`
	Notes     []Note `json:"notes,omitempty"`

	// Asked is all that the resource needed of the policies. It is nil if the server was not read.
	Asked *policy.Request `json:"-"`
	// Grants says what access such an object gives, if any.
	Grants string `json:"-"`
}

// A Note is something to know that is no difference from the server.
type Note struct {
	Text string    `json:"text"`
	Risk diff.Risk `json:"risk,omitempty"`
	// Regardless means that it happens even if the resource is refused.
	Regardless bool `json:"-"`
}

// Notef adds a note. The risk may be empty.
func (p *Preview) Notef(risk diff.Risk, format string, args ...any) {
	p.Notes = append(p.Notes, Note{Text: fmt.Sprintf(format, args...), Risk: risk})
}

// Conceal takes out all that tells of the server's values.
func (p *Preview) Conceal() {
	const why = "the server's values are not shown, because the cluster's present policies are not seen to allow the namespace this object"
	if p.Action == ActionCreate || len(p.Differences) == 0 && (p.Message == "" || p.Reason == v1alpha1.ReasonAlreadyExists) {
		return
	}
	for i := range p.Differences {
		p.Differences[i].Has, p.Differences[i].SideEffect = nil, ""
	}
	if p.Concealed = true; p.Message != "" {
		p.Message = why
	} else {
		p.Notef("", why)
	}
}

// GiveUp makes the outcome unknown.
func (p *Preview) GiveUp(why string) {
	*p = Preview{Action: ActionUnknown, Object: p.Object, Grants: p.Grants}
	p.Notef("", "%s", why)
}
