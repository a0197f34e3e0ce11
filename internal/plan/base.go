package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A Base is the manifests as they were before a change.
type Base struct{ Documents []manifest.Document }

// compareWithBase marks the manifests that have not changed, and returns those that only the base has.
func (p *planner) compareWithBase(all []*applied) (dropped []*applied) {
	if p.Base == nil {
		return nil
	}
	byKey, byText := map[string]*applied{}, map[string]*applied{}
	for _, a := range all {
		byKey[a.key()], byText[string(a.JSON())] = a, a
	}
	gone := map[string]*applied{}
	for _, document := range p.Base.Documents {
		if same := byText[string(document.JSON())]; same != nil {
			same.base, same.unchanged = same.obj, true
		} else if matters(document) {
			old, whole := p.decodeFromBase(document)
			if a := byKey[old.key()]; a == nil {
				gone[old.key()] = old
			} else if whole {
				a.base, a.unchanged = old.obj, equality.Semantic.DeepEqual(old.obj, a.obj)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(gone)) {
		dropped = append(dropped, gone[key])
	}
	return dropped
}

// decodeFromBase gets past a mistake, which the change may well be there to correct.
func (p *planner) decodeFromBase(document manifest.Document) (_ *applied, whole bool) {
	obj, err := document.Decode(p.world.scheme)
	if err != nil {
		obj = document.Stub(p.world.scheme)
	}
	p.place(document.Kind, obj)
	return &applied{Document: document, obj: obj}, err == nil
}

// deletions returns what the change takes out of the cluster: what the base has or the selector matches
// and the manifests lack, and all that is in a namespace which goes so.
func (p *planner) deletions(all, dropped []*applied) (deleted []*applied) {
	taken := map[string]bool{}
	add := func(a *applied) {
		if a.was != nil {
			a.obj = a.was
		}
		if !taken[a.key()] && a.obj.GetDeletionTimestamp() == nil {
			taken[a.key()], a.deleted = true, true
			deleted = append(deleted, a)
		}
	}
	inManifests := map[string]*applied{}
	for _, a := range all {
		inManifests[a.key()] = a
	}
	for _, a := range dropped {
		key := client.ObjectKeyFromObject(a.obj)
		a.was, _ = p.world.of(a.Kind).stored(key)
		if a.was != nil || p.Cluster == nil || a.Kind == "Secret" || !p.sight.sees(a.Kind, key.Namespace) {
			add(a)
		}
	}
	inCluster := p.inCluster()
	for _, a := range inCluster {
		if p.Prune != nil && p.Prune.Matches(labels.Set(a.was.GetLabels())) && inManifests[a.key()] == nil {
			add(a)
		}
	}
	for _, a := range slices.Concat(dropped, all, inCluster) {
		if taken["Namespace "+a.obj.GetNamespace()] {
			a.was, _ = p.world.of(a.Kind).stored(client.ObjectKeyFromObject(a.obj))
			add(a)
		}
	}
	return deleted
}

// inCluster returns the cluster's resources and namespaces in a fixed order, if any of them can be deleted. They have no document.
func (p *planner) inCluster() (all []*applied) {
	if p.Base == nil && p.Prune == nil {
		return nil
	}
	for _, kind := range append([]string{"Namespace"}, operator.Kinds()...) {
		stored, _ := p.world.of(kind).selectBy(nil) // Only a selector can be wrong.
		for _, obj := range stored {
			a := &applied{obj: obj, was: obj}
			a.Kind = kind
			all = append(all, a)
		}
	}
	return all
}

// remove is for a kind that stands for nothing on a server.
func (p *planner) remove(a *applied) {
	if a.Kind == "Namespace" {
		// It stays in the world, whose policies go by its labels until its resources are gone.
		p.warn(fmt.Sprintf("namespace %s is deleted, and all that is in it", a.obj.GetName()))
		return
	}
	if a.Kind == resource.StandardKind || a.Kind == resource.ReportKind {
		p.world.of(a.Kind).remove(client.ObjectKeyFromObject(a.obj))
		return
	}
	p.noteTenancy(a, a.obj, nil)
	if a.Kind != "ForgejoInstance" {
		p.world.of(a.Kind).remove(client.ObjectKeyFromObject(a.obj))
	}
	p.warn(fmt.Sprintf("%s is deleted; %s", a.key(), cmp.Or(map[string]string{
		"ForgejoInstance": "it stays for as long as any resource uses it",
		"Secret":          "a resource that reads it then fails",
	}[a.Kind], "what that does to resources outside these manifests is not shown")))
}
