package issuelabel_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// A parent has the labels bug, which is on an issue, and idea, which is not.
type parent struct {
	*bench.Bench
	obj  client.Object
	path string
	bug  forgejo.Label
}

const bug, idea = "{name: bug, color: '#D73A4A'}", "{name: idea, color: 0e8a16}"

func inEachParent(t *testing.T, test func(parent)) {
	for _, path := range []string{"/orgs/acme", "/repos/acme/site"} {
		t.Run(path, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				p := parent{Bench: b, path: path + "/labels", obj: b.AddReady("Organization", "a/acme", "")}
				if repo := b.AddReady("Repository", "a/site", "organizationRef: {name: acme}"); path != "/orgs/acme" {
					p.obj = repo
				}
				p.change(bug+", "+idea, v1alpha1.ReasonReady)
				p.bug = p.labels()[0]
				b.ByHand(http.MethodPost, "/repos/acme/site/issues", fmt.Sprintf("title: one, labels: [%d]", p.bug.ID))
				b.Forget()
				test(p)
			})
		})
	}
}

func (p parent) labels() []forgejo.Label { return bench.Read[[]forgejo.Label](p.Bench, p.path) }

func (p parent) change(labels, reason string, words ...string) {
	p.Helper()
	p.Edit(p.obj, "labels: ["+labels+"]")
	p.Expect(p.obj, reason, words...)
}

// expect checks the labels' names, and that of the issue's. It then checks that a resync is quiet.
func (p parent) expect(onIssue string, want ...string) {
	p.Helper()
	var all, used []string
	for _, label := range p.labels() {
		all = append(all, label.Name)
	}
	for _, label := range bench.Read[[]struct{ Labels []forgejo.Label }](p.Bench, "/repos/acme/site/issues")[0].Labels {
		used = append(used, label.Name)
	}
	if !slices.Equal(all, want) || fmt.Sprint(used) != "["+onIssue+"]" {
		p.Errorf("the labels are %q and the issue has %q, want %q and %q", all, used, want, onIssue)
	}
	p.Forget()
	p.Resync()
	p.ExpectWrites()
}

func TestAChangedLabelStaysOnItsIssues(t *testing.T) {
	inEachParent(t, func(p parent) {
		p.change("{name: BUG, color: '000000', description: Broken, archived: true}, "+idea, v1alpha1.ReasonReady)
		p.expect("BUG", "BUG", "idea")
		p.change("{name: defect, color: '000000', renamedFrom: BUG}, "+idea, v1alpha1.ReasonReady)
		p.expect("defect", "defect", "idea")
		if has := p.labels()[0]; has.Color != "000000" || has.Description != "Broken" || !has.Archived {
			p.Errorf("the label is %+v", has)
		}
	})
}

func TestAChainOfRenamesIsTakenOneByOne(t *testing.T) {
	inEachParent(t, func(p parent) {
		const second = "{name: bug, color: aaaaaa, renamedFrom: idea}, "
		p.change(second+"{name: urgent, color: aaaaaa, renamedFrom: bug}", v1alpha1.ReasonInvalidSpec, `renames "bug" to "urgent"`)
		p.expect("bug", "bug", "idea")
		p.change(idea+", {name: urgent, color: aaaaaa, renamedFrom: bug}", v1alpha1.ReasonReady)
		p.change(second+"{name: urgent, color: aaaaaa}", v1alpha1.ReasonReady)
		p.expect("urgent", "urgent", "bug")
	})
}

func TestRemovingALabelInUseNeedsConsent(t *testing.T) {
	inEachParent(t, func(p parent) {
		p.change("{name: new, color: aaaaaa}", v1alpha1.ReasonDisruptiveUpdateRefused, `"bug"`, "renamedFrom", "remove-labels:")
		p.expect("bug", "bug", "new")

		p.Annotate(p.obj, v1alpha1.AnnotationAllowDisruptiveUpdate, "remove-labels:1")
		p.Expect(p.obj, v1alpha1.ReasonReady)
		p.expect("", "new")

		// That consent is used up.
		p.ByHand(http.MethodPost, "/repos/acme/site/issues", fmt.Sprintf("title: two, labels: [%d]", p.labels()[0].ID))
		p.change("", v1alpha1.ReasonDisruptiveUpdateRefused, `"new"`)
	})
}

func TestALabelThatIsRenamedByHandGetsItsNameBack(t *testing.T) {
	inEachParent(t, func(p parent) {
		p.ByHand(http.MethodPatch, fmt.Sprint(p.path, "/", p.bug.ID), "name: other")
		p.Resync()
		p.expect("bug", "bug", "idea")
	})
}

func TestOfTwoLabelsWithOneNameOnlyAnUnusedOneGoes(t *testing.T) {
	inEachParent(t, func(p parent) {
		p.ByHand(http.MethodPost, p.path, "name: bug, color: aaaaaa")
		p.Resync()
		p.expect("bug", "bug", "idea")

		p.ByHand(http.MethodPost, p.path, "name: idea, color: aaaaaa")
		p.ByHand(http.MethodPost, "/repos/acme/site/issues", fmt.Sprintf("title: two, labels: [%d]", p.labels()[2].ID))
		p.Resync()
		p.Expect(p.obj, v1alpha1.ReasonDisruptiveUpdateRefused, `"idea"`)
		p.expect("bug", "bug", "idea", "idea")
	})
}

func TestALabelInUseIsKnownWhateverHidesItsIssue(t *testing.T) {
	for name, hide := range map[string]func(parent){
		"the tracker is off": func(p parent) { p.ByHand(http.MethodPatch, "/repos/acme/site", "has_issues: false") },
		"its name has a comma": func(p parent) {
			p.change("{name: 'a,b', color: aaaaaa, renamedFrom: bug}, "+idea, v1alpha1.ReasonReady)
		},
		"the other parent has a namesake": func(p parent) {
			p.ByHand(http.MethodPost, map[bool]string{true: "/repos/acme/site/labels", false: "/orgs/acme/labels"}[p.path == "/orgs/acme/labels"], "name: bug, color: aaaaaa")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEachParent(t, func(p parent) {
				hide(p)
				p.change("", v1alpha1.ReasonDisruptiveUpdateRefused)
				if left := p.labels(); len(left) != 1 || left[0].ID != p.bug.ID {
					p.Errorf("the labels are %+v", left)
				}
			})
		})
	}
}

func TestACreateWhoseAnswerIsLostLeavesOneLabel(t *testing.T) {
	inEachParent(t, func(p parent) {
		p.Edit(p.obj, "labels: ["+bug+", "+idea+", {name: new, color: aaaaaa, archived: true}]")
		p.CrashAtCreate(p.obj, true)
		p.Restart()
		p.Expect(p.obj, v1alpha1.ReasonReady)
		p.expect("bug", "bug", "idea", "new")
	})
}

func TestLabelsThatLeaveTheSpecOrAreObservedStay(t *testing.T) {
	inEachParent(t, func(p parent) {
		p.Edit(p.obj, "labels: [], managementPolicy: Observe")
		p.Expect(p.obj, v1alpha1.ReasonDrifted, "labels")
		p.Edit(p.obj, "labels: null, managementPolicy: Manage")
		p.Expect(p.obj, v1alpha1.ReasonReady)
		p.expect("bug", "bug", "idea")
	})
}
