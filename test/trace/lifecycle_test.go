package trace

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
)

func TestEveryKindHasStories(t *testing.T) {
	// The instance and the policy have stories of their own, a standard's are in its package, and the last two are not about a server.
	told := []string{"ForgejoInstance", "ForgejoNamespacePolicy", "ForgejoRepositoryStandard", "ForgejoNamespaceReport", "ShardPool"}
	for _, k := range kinds {
		told = append(told, "Forgejo"+k.name)
	}
	for _, name := range operator.Kinds() {
		if !slices.Contains(told, name) {
			t.Errorf("test/trace/kinds_test.go: add a %s to kinds", name)
		}
	}
}

func TestLife(t *testing.T) {
	tellOfEachKind(t, kinds, func(s *story, k kind, _ client.Object) {
		var it client.Object
		outcome := func(c change) {
			s.Helper()
			s.Settle()
			time.Sleep(11 * time.Minute) // A predecessor's grace period ends.
			s.expect(it, cmp.Or(c.reason, ready), c.writes)
			s.has(k.list, c.text, 1)
			s.holds(k, 1)
		}

		s.step("create")
		it = s.add(k.name, "it", k.spec+", deletionPolicy: Delete")
		s.expect(it, ready, k.creates)
		s.holds(k, 1)

		s.step("resync at rest")
		s.attempt(it)
		s.expect(it, ready, "")

		s.step("edit")
		s.Edit(it, k.edit.do)
		outcome(k.edit)

		s.step("rename")
		s.Edit(it, k.rename.do)
		outcome(k.rename)

		if k.drift.do != "" {
			s.step("drift")
			s.byHand(call(k.drift.do), it)
			s.attempt(it)
			outcome(k.drift)
		}

		s.step("rotate")
		s.Annotate(it, v1alpha1.AnnotationRotate, "1")
		outcome(change{writes: k.rotates, text: k.rename.text})

		s.step("deleted on the server")
		s.byHand(k.remove, it)
		s.attempt(it)
		if !k.remade {
			s.expect(it, v1alpha1.ReasonRemoteDeleted, "")
			s.holds(k, 0)

			s.step("consent to make it again")
			s.consent(it, "recreate:1")
		}
		s.Settle()
		s.said("Recreated")
		s.holds(k, 1)

		s.step("delete")
		s.Delete(it)
		s.expect(it, gone, "DELETE")
		s.holds(k, 0)
	})
}

func TestAdoption(t *testing.T) {
	tellOfEachKind(t, kinds, func(s *story, k kind, _ client.Object) {
		s.step("observe what does not exist")
		it := s.add(k.name, "it", k.spec+", managementPolicy: Observe")
		s.expect(it, v1alpha1.ReasonNotFound, "")

		s.step("observe what somebody has made")
		s.byHand(k.namesake)
		s.attempt(it)
		if k.adopts == "" {
			s.expect(it, ready, "")
		} else {
			s.expect(it, v1alpha1.ReasonDrifted, "")
		}

		s.step("manage it, without leave to adopt")
		s.Edit(it, "managementPolicy: Manage")
		s.expect(it, exists, "")

		s.step("adopt")
		s.Edit(it, "adoptionPolicy: IfExists")
		s.expect(it, ready, k.adopts)
		s.said("Adopted")

		s.step("orphan, which is the default for what was adopted")
		s.Delete(it)
		s.expect(it, gone, "")
		s.holds(k, 1)
	})
}

func TestUnansweredCreate(t *testing.T) {
	tellOfEachKind(t, kinds, func(s *story, k kind, _ client.Object) {
		s.step("the create is held up")
		land := s.holdUp(k.create())
		it := s.add(k.name, "it", k.spec)
		s.attempt(it)
		s.shows(it, unreachable, k.create())

		s.step("the next lands, and then the connection is lost")
		s.cutAfter(k.create())
		if k.elsewhere != "" {
			s.Edit(it, k.elsewhere)
		}
		s.attempt(it)
		s.shows(it, unreachable, k.create())

		s.step("the object is found")
		s.Expect(it, ready)
		s.holds(k, 1)

		s.step("the first create lands, and any duplicate is deleted")
		land()
		s.attempt(it)
		s.Expect(it, ready)
		s.holds(k, 1)

		s.step("the search for duplicates ends")
		time.Sleep(2 * time.Hour)
		s.attempt(it)
		s.expect(it, ready, "")
		if status := s.status(it); status.SweepUntil != nil || len(status.Creates) > 0 {
			s.Errorf("the status still has sweepUntil %v and the creates %v", status.SweepUntil, status.Creates)
		}
	})
}

// The resource "home" comes to stand for another object. That moves a repository, and replaces anything else.
func TestMove(t *testing.T) {
	children := slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return k.parent == "" })
	tellOfEachKind(t, children, func(s *story, k kind, home client.Object) {
		it := s.given(k.name, "it", k.spec+", deletionPolicy: Orphan")

		s.step("the parent's resource goes")
		s.offstage(func() {
			s.Delete(home)
			s.attempt(home)
		})
		s.expect(it, waiting, "")

		s.step("it comes back for another object")
		s.offstage(func() { s.attempt(s.add(k.parent, "home", k.parentSpec("away")+", name: away")) })
		s.expect(it, needsConsent, "")
		s.holds(k, 1)

		s.step("consent")
		if k.name == "Repository" {
			s.consent(it, "transfer:1")
			s.expect(it, ready, "POST")
		} else {
			s.consent(it, "replace:1")
			s.expect(it, ready, "DELETE "+k.creates)
		}
		s.holds(k, 0)

		s.step("orphan")
		s.Delete(it)
		s.expect(it, gone, "")
		s.lists(strings.Replace(k.list, "home", "away", 1), k.others+1)
	})
}
