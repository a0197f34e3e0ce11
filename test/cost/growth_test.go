package cost

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const few, many = 6, 60

// specs has a resource of each kind. In a spec, @ is the name of the resource and ^ that of its parent, and % is a GPG key.
var specs = map[string]struct{ parent, spec string }{
	"User":              {"", "email: @@example.com"},
	"Organization":      {"", "description: One"},
	"Team":              {"Organization", "organizationRef: {name: ^}, permission: write"},
	"Repository":        {"Organization", "organizationRef: {name: ^}, branchProtections: [{ruleName: main}], labels: [{name: bug, color: d73a4a}], exclusive: [ForgejoWebhook]"},
	"Webhook":           {"Organization", "organizationRef: {name: ^}, url: 'https://ci.example.com/@', secretRef: {name: values}"},
	"DeployKey":         {"Repository", "repositoryRef: {name: ^}"},
	"UserKey":           {"User", "userRef: {name: ^}"},
	"AccessToken":       {"User", "userRef: {name: ^}, scopes: ['read:user']"},
	"OAuth2Application": {"User", "userRef: {name: ^}, redirectURIs: ['https://ci.example.com/login']"},
	"ActionsSecret":     {"Organization", "organizationRef: {name: ^}, valueSecretRef: {name: values}"},
	"ActionsVariable":   {"Organization", "organizationRef: {name: ^}, value: north"},
	"PushMirror":        {"Repository", "repositoryRef: {name: ^}, remoteAddress: 'https://copy.example.com/@.git'"},
	"GPGKey":            {"User", "userRef: {name: ^}, key: %"},
	"Runner":            {"Organization", "organizationRef: {name: ^}"},
}

func add(b *bench.Bench, kind, name, parent, more string) client.Object {
	spec := strings.NewReplacer("@@", name+"@", "@", name, "^", parent).Replace(specs[kind].spec)
	if kind == "GPGKey" {
		spec = strings.Replace(spec, "%", strconv.Quote(testenv.GPGKey{Seed: name, Email: parent + "@example.com"}.Public()), 1)
	}
	return b.Add(kind, "a/"+name, spec+more)
}

// A life is what n resources of a kind cost at each stage.
type life map[string]cost

// live spreads the resources over this many parents.
func live(t *testing.T, kind string, n, parents int) life {
	l := life{}
	bench.Run(t, func(b *bench.Bench) {
		b.Edit(&v1alpha1.ForgejoInstance{ObjectMeta: defaultInstance}, "maxDeletionsPerHour: 0")
		b.AddCredential("values", "secret: signing-secret, value: actions-value")
		if kind == "Runner" {
			b.RunVersion(bench.Forgejo16)
		}
		b.AddReady("Organization", "a/acme", "")
		for i := 0; i < parents && specs[kind].parent != ""; i++ {
			add(b, specs[kind].parent, fmt.Sprint("p", i), "acme", "")
		}
		b.Settle()
		var all []client.Object
		apply := func(more string) cost {
			all = nil
			for i := range n {
				all = append(all, add(b, kind, fmt.Sprint("r", i), fmt.Sprint("p", i%parents), more))
			}
			c := measure(b, b.Settle)
			for _, obj := range all {
				if ready := b.Ready(obj); ready.Reason != v1alpha1.ReasonReady {
					b.Fatal(ready.Message)
				}
			}
			return c
		}
		remove := func() cost {
			b.Delete(all...)
			c := measure(b, b.Settle)
			if slices.ContainsFunc(all, func(obj client.Object) bool { return !b.Gone(obj) }) {
				b.Fatal("a resource is still there")
			}
			return c
		}
		l["create"] = apply(", deletionPolicy: Orphan")
		b.Period()
		l["resync"] = measure(b, b.Period)
		l["orphan"] = remove()
		l["adopt"] = apply(", adoptionPolicy: IfExists, deletionPolicy: Delete")
		l["delete"] = remove()
	})
	return l
}

// outgrows allows for a list that is worth reading only at the larger size.
func outgrows(small, large int) bool { return large > many/few*small*5/4+2*many }

func TestTenTimesTheResourcesCostTenTimesAsMuch(t *testing.T) {
	for _, k := range controller.Kinds {
		kind := strings.TrimPrefix(k.Names().Name, "Forgejo")
		if specs[kind].spec == "" {
			t.Fatalf("add a %s to specs", kind)
		}
		t.Run(kind+"/each in its own parent", func(t *testing.T) {
			t.Parallel()
			compare(t, live(t, kind, few, few), live(t, kind, many, many), false)
		})
		if specs[kind].parent != "" {
			t.Run(kind+"/all in one", func(t *testing.T) {
				t.Parallel()
				compare(t, live(t, kind, few, 1), live(t, kind, many, 1), kind != "Repository")
			})
		}
	}
}

// A write may rest on no shared reading, so it takes a fresh list of the siblings: one request for each 50.
func compare(t *testing.T, small, large life, listsSiblings bool) {
	for stage, s := range small {
		l := large[stage]
		if listsSiblings && stage != "resync" {
			l.Requests, l.Items = l.Requests*2/3, 0
		}
		if outgrows(s.Requests, l.Requests) || outgrows(s.Items, l.Items) || outgrows(s.KubeCalls, l.KubeCalls) || outgrows(s.KubeItems, l.KubeItems) {
			t.Errorf("to %s %d takes %+v, and %d take %+v", stage, few, s, many, large[stage])
		}
	}
}

func TestTheVariablesOfAnOrganizationShareTheirList(t *testing.T) {
	if got := live(t, "ActionsVariable", many, 1)["resync"].Requests; got > 8 {
		t.Errorf("a period of %d variables takes %d requests", many, got)
	}
}

func TestAListThatHasShiftedProvesNothingToOthers(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		for i := range many {
			b.ByHand(http.MethodPost, "/orgs", fmt.Sprintf("username: m%02d", i))
		}
		gone, last := b.AddReady("Organization", "a/gone", "deletionPolicy: Delete"), b.AddReady("Organization", "a/zed", "deletionPolicy: Delete")
		b.Forget()
		b.ByHand(http.MethodDelete, "/orgs/gone", "")
		// The count, the first page, and then the second.
		lists := 0
		b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
			if r.Path == "/orgs" {
				if lists++; lists == 3 {
					b.ByHand(http.MethodPost, "/orgs/zed/rename", "new_name: aaa")
					b.UserByHand("zed")
				}
			}
			return serve(), nil
		}
		b.Remove(gone, last)
		if lists < 3 || b.Exists("/orgs/aaa") {
			t.Errorf("after %d pages, the renamed organization has outlived its resource", lists)
		}
	})
}

func TestOrganizationsThatWereDeletedTogetherTakeOneList(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		var all []client.Object
		for i := range many {
			all = append(all, add(b, "Organization", fmt.Sprint("o", i), "", ""))
		}
		b.Settle()
		for _, org := range all[:many/2] {
			b.ByHand(http.MethodDelete, "/orgs/"+org.GetName(), "")
		}
		b.ByHand(http.MethodPost, "/orgs/o59/rename", "new_name: renamed")
		b.ByHand(http.MethodPost, "/orgs/renamed/rename", "new_name: again")
		time.Sleep(time.Minute)
		if c := measure(b, b.Period); c.Items > 5*many {
			t.Errorf("making them again takes %+v", c)
		}
		b.ExpectLength("/orgs?limit=50&page=2", many-50)
		if !b.Exists("/orgs/o0") || b.Exists("/orgs/again") {
			t.Error("a deleted organization is missing, or a renamed one was taken for deleted")
		}
	})
}
