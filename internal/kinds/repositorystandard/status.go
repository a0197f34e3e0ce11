package repositorystandard

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/metrics"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

func setCounts(status *v1alpha1.ForgejoRepositoryStandardStatus, t standard.Tally) {
	status.Compliant, status.Violating, status.Pending, status.Excepted = t.Compliant, t.Violating, t.Pending, t.Excepted
	status.Matched, status.Examples = t.Compliant+t.Violating+t.Pending, t.Examples
}

// verdict does not hold a violation against the standard, or one tenant could hold up whatever waits for it to be ready.
func verdict(obj *object, result progress) error {
	status := &obj.Status
	switch invalid := standard.Compile(obj)[0].Validate(); {
	case standard.IsPaused(obj):
		return problem.Paused("this resource")
	case invalid != nil:
		return problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.match.namespaces.selector: %v; correct it: until then no declared repository matches", invalid)
	case result.obstacle != nil:
		return result.obstacle
	case result.tally == nil || result.listing && status.Pending == 0:
		return problem.Waiting(v1alpha1.ReasonRollingOut, "the repositories are being counted")
	case status.Pending > 0:
		return problem.Waiting(v1alpha1.ReasonRollingOut, "%d of %d repositories have been reached; the annotation %s stops this",
			status.Matched-status.Pending, status.Matched, v1alpha1.AnnotationPaused)
	case result.tally.Contest != "":
		return problem.Stalled(v1alpha1.ReasonStandardsConflict, "%s, so this standard leaves that as it is; make the two agree, or narrow one; forgefleet compliance lists all", result.tally.Contest)
	default:
		return nil
	}
}

func describe(obj *object) string {
	message := fmt.Sprintf("%d of %d repositories comply", obj.Status.Compliant, obj.Status.Matched)
	if obj.Status.Violating > 0 {
		message += "; forgefleet compliance lists the others"
	}
	return message
}

func (r *Reconciler) noteCounts(w *conditions.Writer) {
	stored := w.Stored().(*object)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[stored.Name] = stored.Status
}

// Describe implements [prometheus.Collector].
func (*Reconciler) Describe(ch chan<- *prometheus.Desc) { ch <- metrics.StandardRepositories }

// Collect implements [prometheus.Collector]. Only the holder of the standards' slot has the series.
func (r *Reconciler) Collect(ch chan<- prometheus.Metric) {
	current := r.Current()
	held := r.cache.Held(resource.StandardKind) > 0
	r.mu.Lock()
	defer r.mu.Unlock()
	if !held {
		clear(r.counts)
		clear(r.surveys)
	}
	for _, s := range current {
		status, known := r.counts[s.Name]
		if !known {
			continue
		}
		counts := map[standard.State]int32{standard.Compliant: status.Compliant, standard.Violating: status.Violating, standard.Pending: status.Pending, standard.Excepted: status.Excepted}
		for state, n := range counts {
			ch <- prometheus.MustNewConstMetric(metrics.StandardRepositories, prometheus.GaugeValue, float64(n), s.Name, string(s.Spec.Mode), string(state))
		}
	}
}
