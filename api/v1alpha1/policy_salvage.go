package v1alpha1

import (
	"encoding/json"

	kjson "sigs.k8s.io/json"
)

// Salvage is given a field that does not fit its type. Of spec.rules it keeps what forbids or
// limits and nothing that grants, so that a malformed policy does not fail open.
func (p *ForgejoNamespacePolicy) Salvage(field string, data []byte) {
	var rules []json.RawMessage
	if field != "spec.rules" || json.Unmarshal(data, &rules) != nil {
		return
	}
	// Each keeps its index, by which messages name it.
	for _, rule := range rules {
		p.Spec.Rules = append(p.Spec.Rules, salvageRule(rule))
	}
}

func salvageRule(data []byte) (rule PolicyRule) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields) // What is no object says nothing.
	// take sets a field of the rule, whole or not at all.
	take := func(name, value string) bool {
		one := []byte(`{"` + name + `":` + value + `}`)
		return kjson.UnmarshalCaseSensitivePreserveInts(one, &PolicyRule{}) == nil && kjson.UnmarshalCaseSensitivePreserveInts(one, &rule) == nil
	}
	take("effect", string(fields["effect"]))
	take("maxDeletionsPerHour", string(fields["maxDeletionsPerHour"]))
	take("quotas", string(fields["quotas"]))
	if rule.Effect != Deny {
		rule.Effect = Allow
		if rule.MaxDeletionsPerHour != nil || rule.Quotas != nil {
			take("namespaces", string(fields["namespaces"]))
			take("instances", string(fields["instances"]))
		}
		return rule
	}
	for name, value := range fields {
		// A field that does not fit may have named anything.
		for _, reading := range []string{string(value), `["*"]`, `{"names":["*"]}`, "true"} {
			if take(name, reading) {
				break
			}
		}
	}
	return rule
}
