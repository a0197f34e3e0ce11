// Package rig runs a scenario: real operator processes on a real API server, under
// open-loop load, with a front on the backend that counts their requests.
package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// Options say where and how often a scenario runs.
type Options struct {
	// Forgefleet is the operator's program, and Baseline one with the command "baseline".
	Forgefleet, Baseline string
	// Installed, if set, takes the place of both, and of the cluster.
	Installed *Installed
	Runs      int
	// Profiles, if set, is a folder for each trial's CPU and heap profile.
	Profiles string
	Progress io.Writer
}

// A fleet is the operator's processes, which may also be a baseline's.
type fleet interface {
	replicas() []*replica
	// fits reports whether those that are running can serve a trial with these settings.
	fits(scenario.Settings) bool
	start(scenario.Settings) error
	// await waits until they have shared out the work.
	await(context.Context) error
	stop(context.Context) error
	// check returns an error if one has exited by itself.
	check() error
}

// A world is everything that a scenario's trials share.
type world struct {
	scenario scenario.Scenario
	opts     Options
	progress *progress
	dir      string
	endings  []func() error

	cluster  *testenv.Cluster // nil for an installed fleet
	config   *rest.Config
	kube     client.Client
	metadata metadata.Interface
	core     coreclient.CoreV1Interface
	// leases is the fleet's namespace, and namespace the objects', if they have only one.
	leases, namespace string

	fleet    fleet
	backend  *backend // nil if the server is somebody's own
	server   string   // which it is then
	instance string

	scaffold, objects []*object
	// editable are in the order in which they are edited, and turn is the next.
	editable []*object
	turn     int
	// drifted counts the changes by hand, so that each is to another repository.
	drifted int
	// rollouts counts those of standards.
	rollouts int64
	serial   atomic.Int64
	tracker  *tracker
}

// Run runs the scenario's trials, passes on each result, and removes what it made.
func Run(ctx context.Context, s scenario.Scenario, opts Options, done func(result.Trial)) (err error) {
	w := &world{scenario: s, opts: opts, progress: newProgress(opts.Progress, s.Name)}
	defer func() {
		w.progress.enter(s.Name)
		for _, end := range slices.Backward(w.endings) {
			err = errors.Join(err, end())
		}
		w.progress.clear()
	}()
	if w.dir, err = os.MkdirTemp("", "forgefleet-loadtest-"); err != nil {
		return err
	}
	w.atEnd(func() error { return os.RemoveAll(w.dir) })
	if opts.Installed != nil {
		err = w.join(ctx, opts.Installed)
	} else {
		err = w.startCluster(ctx)
	}
	if err != nil {
		return err
	}
	return w.runTrials(ctx, done)
}

func (w *world) runTrials(ctx context.Context, done func(result.Trial)) (err error) {
	idle := map[shape]*result.Replica{}
	for _, trial := range w.scenario.Trials {
		if shape := shapeOf(trial.Settings); w.scenario.MeasureIdle && idle[shape] == nil {
			if idle[shape], err = w.measureIdle(ctx, trial.Settings); err != nil {
				return err
			}
		}
	}
	if err := w.populate(ctx); err != nil {
		return err
	}
	stop, err := w.watch(ctx)
	if err != nil {
		return err
	}
	defer stop()
	for run := 1; run <= w.opts.Runs; run++ {
		// Each run starts cold, and so does not depend on the one before.
		if err := w.fleet.stop(ctx); err != nil {
			return err
		}
		for i, trial := range w.scenario.Trials {
			w.progress.enter(fmt.Sprintf("%s, run %d of %d", trial.Name, run, w.opts.Runs))
			t, err := w.runTrial(ctx, trial, run)
			if err == nil {
				t.Idle = idle[shapeOf(trial.Settings)]
				w.progress.clear()
				if done(t); run < w.opts.Runs || i < len(w.scenario.Trials)-1 {
					err = w.settle(ctx, t.Settings)
				}
			}
			if err != nil {
				return fmt.Errorf("trial %q: %w", trial.Name, err)
			}
		}
	}
	return nil
}

// atEnd has the function called when the scenario is over, before those that were given earlier.
func (w *world) atEnd(end func() error) { w.endings = append(w.endings, end) }

func (w *world) connect(config *rest.Config) (err error) {
	w.config = rest.CopyConfig(config)
	w.config.QPS, w.config.UserAgent = -1, "forgefleet-loadtest"
	if w.kube, err = client.New(w.config, client.Options{Scheme: operator.Scheme()}); err != nil {
		return err
	}
	if w.metadata, err = metadata.NewForConfig(w.config); err != nil {
		return err
	}
	w.core, err = coreclient.NewForConfig(w.config)
	return err
}

func (w *world) lay(prefix string, namespace func(tenant int) string) {
	w.scaffold, w.objects = lay(w.scenario.Population, prefix, namespace)
	w.tracker = newTracker(slices.Concat(w.scaffold, w.objects))
	w.editable = slices.DeleteFunc(slices.Clone(w.objects), func(o *object) bool { return !o.kind.Editable() })
	order := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // It is meant to be the same each time.
	order.Shuffle(len(w.editable), func(i, j int) { w.editable[i], w.editable[j] = w.editable[j], w.editable[i] })
}

// resources returns those that the world has objects of, parents first.
func (w *world) resources() (all []schema.GroupVersionResource) {
	counts := w.scenario.Resources()
	for _, o := range w.scaffold {
		counts[o.kind]++
	}
	for _, kind := range scenario.Kinds() {
		if counts[kind] > 0 {
			all = append(all, resourceOf(kind))
		}
	}
	return slices.Compact(all)
}

// describe returns a trial's result, before anything has been measured.
func (w *world) describe(trial scenario.Trial, run int) result.Trial {
	t := result.Trial{Scenario: w.scenario.Name, Name: trial.Name, Run: run, Population: w.scenario.Population, Settings: trial.Settings, Server: w.server}
	if w.backend != nil {
		t.Server, t.Simulated = w.backend.label, w.scenario.Backend == scenario.Simulated
	} else {
		t.Population.Backend = "installed"
		t.Notes = append(t.Notes, "Requests are as the replicas counted them, and include those for the instance's other resources. The cap is not checked.")
	}
	if installed, ok := w.fleet.(*installedFleet); ok {
		for _, fix := range installed.fixed {
			fix(&t.Settings)
		}
		t.Notes = append(t.Notes, "The fleet was installed: its backlog, CPU, memory and verified objects include its other work.")
		if len(w.opts.Installed.MetricsURLs) > 0 {
			t.Notes = append(t.Notes, "Its workers and limits could not be read, and are shown as the scenario gives them.")
		}
	}
	if trial.Fault != scenario.NoFault {
		t.Notes = append(t.Notes, "CPU, memory and resyncs are those of the replicas that ran throughout.")
	}
	if w.opts.Profiles != "" {
		t.Notes = append(t.Notes, "The first replica was being profiled, which costs it CPU time.")
	}
	return t
}
