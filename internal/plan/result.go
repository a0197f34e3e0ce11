package plan

import (
	"fmt"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/preview"
)

// A Result is a plan. Its JSON form is public: add to it, and change nothing.
type Result struct {
	Resources []Resource `json:"resources"`
	// Standards are those that are new, changed or deleted.
	Standards []Standard `json:"standards,omitempty"`
	// Risks repeat what destroys data or widens access. They include what policies and instances do.
	Risks []Risk `json:"risks,omitempty"`
	// Ignored counts the objects of kinds that have no bearing on a server.
	Ignored int `json:"ignored"`
	// Skipped counts the resources that were not compared, because they are as in the base.
	Skipped  int      `json:"skipped,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// A Source says which resource something is about, and where that stands. One that is only in the cluster has no file.
type Source struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	File      string `json:"file"`
	Line      int    `json:"line"`
}

// A Resource is one that stands for something on a server.
type Resource struct {
	Source
	preview.Preview
}

// A Standard is what one would do to the repositories. It has only counts: anybody can propose a standard that matches all.
type Standard struct {
	Source
	// Mode is empty for one that is deleted.
	Mode v1alpha1.StandardMode `json:"mode,omitempty"`
	// Matched repositories include the Undeclared ones, and not the Excepted ones.
	Matched    int `json:"matched"`
	Undeclared int `json:"undeclared"`
	Excepted   int `json:"excepted"`
	// Changing repositories would get a write. Violating ones lack something that is required now, and Failed ones could not be compared.
	Changing  int `json:"changing"`
	Violating int `json:"violating"`
	Failed    int `json:"failed,omitempty"`
	// Changes and Violations have the most common first.
	Changes    []Counted `json:"changes,omitempty"`
	Violations []Counted `json:"violations,omitempty"`
}

// A Counted is a change or a violation, and in how many repositories.
type Counted struct {
	Text         string    `json:"text"`
	Repositories int       `json:"repositories"`
	Risk         diff.Risk `json:"risk,omitempty"`
}

// A Risk is one thing that a reviewer must not overlook.
type Risk struct {
	Source
	Risk diff.Risk `json:"risk"`
	// Object is empty for a resource that stands for none.
	Object string `json:"object,omitempty"`
	// One of these is set.
	Difference *diff.Difference `json:"difference,omitempty"`
	Text       string           `json:"text,omitempty"`
	// Concealed means that the difference lacks the server's value.
	Concealed bool `json:"concealed,omitempty"`
}

func (a *applied) source() Source {
	s := Source{Kind: a.Kind, Namespace: a.obj.GetNamespace(), Name: a.obj.GetName(), File: a.File}
	if a.File != "" {
		s.Line = a.Line("")
	}
	return s
}

func (p *planner) addRisk(a *applied, risk diff.Risk, format string, args ...any) {
	p.result.Risks = append(p.result.Risks, Risk{Source: a.source(), Risk: risk, Text: fmt.Sprintf(format, args...)})
}

func (p *planner) addResource(a *applied) {
	r := Resource{a.source(), *a.preview}
	p.result.Resources = append(p.result.Resources, r)
	refused := r.Action == preview.ActionRefuse && len(r.Differences) == 0
	for _, d := range r.Differences {
		if d.Risk != "" {
			p.result.Risks = append(p.result.Risks, Risk{Source: r.Source, Risk: d.Risk, Object: r.Object, Difference: &d, Concealed: r.Concealed})
		}
	}
	for _, note := range r.Notes {
		if note.Risk != "" && (!refused || note.Regardless) {
			p.result.Risks = append(p.result.Risks, Risk{Source: r.Source, Risk: note.Risk, Object: r.Object, Text: note.Text})
		}
	}
}
