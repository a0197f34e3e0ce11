package policy

import "github.com/forgefleet/forgefleet/api/v1alpha1"

// MaxDeletionsPerHour returns the lowest limit that the rules give their namespace on an instance, or 0 if they give none.
func (rules Rules) MaxDeletionsPerHour(instance string) (lowest int32) {
	for _, r := range rules {
		if limit := r.MaxDeletionsPerHour; limit != nil && (lowest == 0 || *limit < lowest) && Matches(r.Instances, instance) {
			lowest = *limit
		}
	}
	return lowest
}

// A Quota is the lowest cap on a kind, and the rule that sets it.
type Quota struct {
	Max  int
	Rule string
}

// Quota returns nil if the rules do not cap the kind on the instance.
func (rules Rules) Quota(kind, instance string) (lowest *Quota) {
	for _, r := range rules {
		for _, quota := range r.Quotas {
			applies := Matches([]v1alpha1.KindName{quota.Kind}, kind) && Matches(r.Instances, instance)
			if applies && (lowest == nil || int(quota.Max) < lowest.Max) {
				lowest = &Quota{int(quota.Max), r.String()}
			}
		}
	}
	return lowest
}
