package managed

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// maxDeactivated is the schema's bound on status.deactivated.
const maxDeactivated = 64

// noteDeactivated reports each user once who is in a list and cannot sign in. The list is in effect, so the resource stays ready.
func (f *flow) noteDeactivated() {
	if !remote.SeesEverything(f.instance) {
		return // To any other token, everybody looks so.
	}
	var all []string
	if f.Piece() != "" {
		all = slices.Clone(f.Status.Deactivated)
	}
	for _, item := range f.latest {
		if item.Deactivated == nil {
			continue
		}
		all = slices.DeleteFunc(all, func(entry string) bool { return strings.HasPrefix(entry, item.Field+": ") })
		for _, name := range *item.Deactivated {
			all = append(all, item.Field+": "+name)
		}
	}
	slices.Sort(all)
	all = all[:min(len(all), maxDeactivated)]
	if news := slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return slices.Contains(f.Status.Deactivated, entry) }); len(news) > 0 {
		f.Event(corev1.EventTypeWarning, "UserDeactivated", "the spec names users who cannot sign in (%s); if they have left, take them out", diff.Abridge(news))
	}
	f.Status.Deactivated = all
}

// describeDeactivated ends the message of a resource that is ready.
func (v *view) describeDeactivated() string {
	if len(v.Status.Deactivated) == 0 {
		return ""
	}
	return fmt.Sprintf("; it names users who cannot sign in (%s)", diff.Abridge(v.Status.Deactivated))
}
