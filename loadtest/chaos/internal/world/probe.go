package world

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// failsLiveness takes no notice of a process that does not answer. A frozen one is to wake again.
func (p *Pod) failsLiveness(r *testenv.Replica) bool {
	ctx, cancel := context.WithTimeout(p.world.ctx, 200*time.Millisecond)
	defer cancel()
	_, err := testenv.Get(ctx, r.Health+"/livez")
	_, refused := errors.AsType[*testenv.StatusError](err)
	return refused
}

// A Footprint is what a process would leak.
type Footprint struct {
	Goroutines, Heap, Watches int
	Series                    []string
}

func (f Footprint) String() string {
	return fmt.Sprintf("%d goroutines, %d KiB of heap, %d watches and %d series", f.Goroutines, f.Heap>>10, f.Watches, len(f.Series))
}

func (p *Pod) scrape(ctx context.Context) (map[string]*dto.MetricFamily, error) {
	text, err := testenv.Get(ctx, "http://"+p.metrics+"/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// AwaitVerified waits until every part of every ready object has been checked anew.
func (w *World) AwaitVerified(ctx context.Context) error {
	began := time.Now()
	for _, p := range w.Pods {
		err := Persist(ctx, func() error {
			if p.Replica() == nil {
				return nil
			}
			waited := time.Since(began).Seconds()
			families, err := p.scrape(ctx)
			for _, series := range families["forgefleet_part_verification_age_seconds"].GetMetric() {
				if age := series.GetGauge().GetValue(); age > waited {
					return fmt.Errorf("an object has not been verified for %.0f s", age)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Footprint measures the pod's process after collecting its garbage.
func (p *Pod) Footprint(ctx context.Context) (f Footprint, _ error) {
	// What waits in a sync.Pool outlives one collection.
	for range 2 {
		profile, err := testenv.Get(ctx, "http://"+p.pprof+"/debug/pprof/heap?gc=1&debug=1")
		// The metric would include the garbage of writing the profile.
		_, stat, _ := strings.Cut(string(profile), "# HeapAlloc = ")
		if _, errScan := fmt.Sscan(stat, &f.Heap); err != nil || errScan != nil {
			return f, cmp.Or(err, errScan)
		}
	}
	families, err := p.scrape(ctx)
	for name, family := range families {
		for _, series := range family.GetMetric() {
			id := []string{name}
			for _, label := range series.GetLabel() {
				id = append(id, label.GetName()+"="+label.GetValue())
			}
			f.Series = append(f.Series, strings.Join(id, " "))
		}
		if name == "go_goroutines" {
			f.Goroutines = int(family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	f.Watches = p.watches.count()
	return f, err
}
