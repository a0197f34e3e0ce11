package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/preview"
)

// This file tells from two versions of a spec what no comparison with the server shows.

// steering has the fields that say how the operator acts, for the kinds that have them.
type steering struct {
	v1alpha1.ManagedSpec
	v1alpha1.ExclusiveSpec
	DeletionPolicy v1alpha1.DeletionPolicy
	SharedWith     []string
}

func steeringOf(obj client.Object) (s steering) {
	if obj != nil {
		_ = json.Unmarshal(partsOf(obj).Spec, &s) // It came from JSON.
	}
	return s
}

var (
	// identifying fields say which object a resource has, and how it comes by it.
	identifying = []string{"instanceRef", "adoptionPolicy", "managementPolicy", "deletionPolicy", "sharedWith", "organizationRef", "userRef", "repositoryRef", "name"}
	// defaulted fields mean something while they are unset, or mean nothing once the object exists.
	defaulted = []string{
		"exclusivePolicy", "exclusiveGracePeriod", "fileDelivery", "secretTargets", "rotationPeriod", "gracePeriod", "policy", "renamedFrom", "sendNotify", "init", "fromTemplate",
	}
	// entryKeys are the fields by which the lists of a spec tell their entries apart.
	entryKeys = []string{"ruleName", "namePattern", "path", "name"}
)

// fieldsOf returns nothing for JSON that is no object.
func fieldsOf(data json.RawMessage) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(data, &fields)
	return fields
}

// specDifferences returns the settings that differ from those of an earlier version, which may be nil.
func specDifferences(before, obj client.Object) (all []diff.Difference) {
	var had map[string]json.RawMessage
	if before != nil {
		had = fieldsOf(partsOf(before).Spec)
	}
	spec := fieldsOf(partsOf(obj).Spec)
	for _, field := range slices.Sorted(maps.Keys(spec)) {
		switch {
		case before == nil && slices.Contains(identifying, field), bytes.Equal(had[field], spec[field]):
		case field == "url", field == "files", field == "key" && bytes.Contains(spec[field], []byte("PGP")):
			// A webhook's address can hold a credential, and the others are long.
			all = append(all, diff.Difference{Field: field})
		default:
			all = append(all, diff.Difference{Field: field, Has: had[field], Wants: spec[field]})
		}
	}
	return all
}

// unset returns the paths of the fields that a version has and the next has not. An entry that leaves a list is a change on the server.
func unset(path string, before, after json.RawMessage) (paths []string) {
	had, has := fieldsOf(before), fieldsOf(after)
	for _, field := range slices.Sorted(maps.Keys(had)) {
		switch at := path + "." + field; {
		case slices.Contains(identifying, field), slices.Contains(defaulted, field), field == "remoteName", field == "namespace":
		case has[field] == nil:
			paths = append(paths, at)
		case field != "units": // A unit that is left out gives no access.
			paths = slices.Concat(paths, unset(at, had[field], has[field]), unsetInEntries(at, had[field], has[field]))
		}
	}
	return paths
}

func unsetInEntries(path string, before, after json.RawMessage) (paths []string) {
	had, has := entriesOf(before), entriesOf(after)
	for _, key := range slices.Sorted(maps.Keys(had)) {
		if at := path + "[" + key + "]"; has[key] != nil {
			paths = append(paths, unset(at, had[key], has[key])...)
		} else if path == "spec.files" {
			paths = append(paths, at)
		}
	}
	return paths
}

func entriesOf(list json.RawMessage) map[string]json.RawMessage {
	var entries []json.RawMessage
	_ = json.Unmarshal(list, &entries) // What is no list has none.
	byKey := map[string]json.RawMessage{}
	for _, entry := range entries {
		fields, key := fieldsOf(entry), ""
		if i := slices.IndexFunc(entryKeys, func(name string) bool { return fields[name] != nil }); i >= 0 && json.Unmarshal(fields[entryKeys[i]], &key) == nil {
			byKey[key] = entry
		}
	}
	return byKey
}

// before returns the version that the change is judged against, or nil.
func (a *applied) before() client.Object { return cmp.Or(a.predecessor, a.base, a.was) }

// noteSpec adds to a resource's preview.
func (p *planner) noteSpec(a *applied) {
	if a.unchanged {
		return
	}
	result, before := a.preview, a.before()
	was, is := steeringOf(before), steeringOf(a.given)
	if exists := before != nil || result.Adopts; exists && is.DeletionPolicy == v1alpha1.DeletionDelete && was.DeletionPolicy != v1alpha1.DeletionDelete {
		result.Notef(diff.DestroysData, "deletionPolicy is turned to Delete: from now on, deleting the resource deletes its object")
	}
	switch {
	case is.ExclusivePolicy != v1alpha1.ExclusiveRemove || result.Action == preview.ActionCreate:
	case was.ExclusivePolicy != v1alpha1.ExclusiveRemove:
		result.Notef(diff.DestroysData, "exclusivePolicy is turned to Remove: from now on, what no resource declares there is deleted")
	case !diff.Includes(diff.Strings(ptr.Deref(was.Exclusive, nil)), diff.Strings(ptr.Deref(is.Exclusive, nil))):
		result.Notef(diff.DestroysData, "more kinds are exclusive: from now on, what no resource declares of those is deleted")
	}
	for _, path := range a.NullLists() {
		result.Notef("", "%s is null, which leaves it unmanaged; write [] to have none", path)
	}
	if before == nil {
		return
	}
	if !diff.Includes(was.SharedWith, is.SharedWith) {
		result.Notef(diff.WidensAccess, "it is shared with more namespaces")
	}
	if is.ManagementPolicy == v1alpha1.Observe && was.ManagementPolicy != v1alpha1.Observe {
		result.Notef("", "it is only observed from now on")
	}
	for _, path := range unset("spec", partsOf(before).Spec, partsOf(a.given).Spec) {
		if !slices.Contains(a.NullLists(), path) {
			result.Notef("", "%s is no longer managed, and stays as it is on the server", path)
		}
	}
}

// noteTenancy finds what a policy or an instance allows that it did not. Either version may be nil.
func (p *planner) noteTenancy(a *applied, before, after client.Object) {
	rulesOf := func(obj client.Object) []v1alpha1.PolicyRule {
		if policy, ok := obj.(*v1alpha1.ForgejoNamespacePolicy); ok {
			return policy.Spec.Rules
		}
		return nil
	}
	lacks := func(rules []v1alpha1.PolicyRule, rule v1alpha1.PolicyRule) bool {
		return !slices.ContainsFunc(rules, func(other v1alpha1.PolicyRule) bool { return equality.Semantic.DeepEqual(other, rule) })
	}
	for i, rule := range rulesOf(after) {
		if rule.Effect == v1alpha1.Allow && lacks(rulesOf(before), rule) {
			p.addRisk(a, diff.WidensAccess, "the Allow rule rules[%d] is new or changed", i)
		}
	}
	for i, rule := range rulesOf(before) {
		if rule.Effect == v1alpha1.Deny && lacks(rulesOf(after), rule) {
			p.addRisk(a, diff.WidensAccess, "the Deny rule that was rules[%d] is changed or gone", i)
		}
	}
	was, existed := before.(*v1alpha1.ForgejoInstance)
	if is, ok := after.(*v1alpha1.ForgejoInstance); ok && is.Spec.Tenancy == v1alpha1.TenancyOpen && (!existed || was.Spec.Tenancy != v1alpha1.TenancyOpen) {
		p.addRisk(a, diff.WidensAccess, "tenancy is Open, so every namespace may use the server")
	}
}
