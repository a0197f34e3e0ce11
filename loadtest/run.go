package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/forgefleet/forgefleet/loadtest/internal/planner"
	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/rig"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

type runFlags struct {
	scenario   scenario.Scenario
	operators  []string
	replicas   []int
	only       []string
	runs       int
	out        string
	profile    bool
	forgefleet string
	installed  installedFlags
}

func newRun() *cobra.Command {
	f := &runFlags{scenario: scenario.Default()}
	cmd := &cobra.Command{
		Use:   "run [SCENARIO-FILE]...",
		Short: "Run trials, and write results.json and report.html",
		Long: `Run the trials of the scenario files or, without any, those that the flags describe.
A flag that is given with files overrides all their trials. A target that is missed is
reported, and is no error.`,
		Example: `  loadtest run --objects 20000 --mix repository=3,webhook=1 --edits-per-second 20 --replicas 2,4
  loadtest run --runs 3 loadtest/scenarios/targets.yaml
  loadtest run --kubeconfig ~/.kube/config --instance staging --objects 200`,
		RunE: func(cmd *cobra.Command, files []string) error {
			scenarios, err := f.scenarios(cmd.Flags(), files)
			if err != nil {
				return err
			}
			opts, err := f.options(cmd.Flags(), scenarios)
			if err != nil {
				return err
			}
			opts.Progress = cmd.ErrOrStderr()
			return run(cmd.Context(), scenarios, opts, f.out, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.scenario.Population.AddFlags(flags)
	flags.IntSliceVar(&f.replicas, "replicas", []int{f.scenario.Replicas}, "numbers of replicas, a trial for each")
	flags.StringSliceVar(&f.operators, "operator", []string{string(scenario.Forgefleet)}, "forgefleet, or the baselines fifo, limited-fifo and priority; a trial for each")
	f.scenario.Settings.AddFlags(flags)
	flags.StringSliceVar(&f.only, "only", nil, "names of the scenarios to run, if not all")
	flags.IntVar(&f.runs, "runs", 1, "how often to run each trial")
	flags.StringVar(&f.out, "out", "loadtest-results", "folder for the results")
	flags.BoolVar(&f.profile, "profile", false, "also save a CPU and a heap profile of each trial's first replica")
	flags.StringVar(&f.forgefleet, "forgefleet", "", "the operator's program (default: forgefleet, beside this one)")
	f.installed.addFlags(flags)
	return cmd
}

func (f *runFlags) scenarios(flags *pflag.FlagSet, files []string) (all []scenario.Scenario, _ error) {
	if len(files) == 0 {
		f.scenario.Name = "flags"
		f.scenario.Grid(f.operators, f.replicas)
		all = append(all, f.scenario)
	} else if flags.Changed("replicas") || flags.Changed("operator") {
		return nil, errors.New("--replicas and --operator make trials, which a scenario file has already; set them there")
	}
	for _, file := range files {
		read, err := scenario.Read(file)
		if err != nil {
			return nil, err
		}
		for i := range read {
			read[i].Override(flags)
		}
		all = append(all, read...)
	}
	if err := errors.Join(scenario.Check(all), result.CheckComparisons(all)); err != nil {
		return nil, err
	}
	for _, name := range f.only {
		if !slices.ContainsFunc(all, func(s scenario.Scenario) bool { return s.Name == name }) {
			return nil, fmt.Errorf("--only: no scenario is called %q", name)
		}
	}
	return slices.DeleteFunc(all, func(s scenario.Scenario) bool { return f.only != nil && !slices.Contains(f.only, s.Name) }), nil
}

func (f *runFlags) options(flags *pflag.FlagSet, scenarios []scenario.Scenario) (opts rig.Options, err error) {
	if opts.Runs = f.runs; f.runs < 1 {
		return opts, fmt.Errorf("--runs must be at least 1, not %d", f.runs)
	}
	if f.profile {
		opts.Profiles = f.out
	}
	if opts.Installed, err = f.installed.resolve(flags, scenarios); err != nil || opts.Installed != nil {
		return opts, err
	}
	if opts.Baseline, err = os.Executable(); err != nil {
		return opts, err
	}
	if f.forgefleet == "" {
		f.forgefleet = filepath.Join(filepath.Dir(opts.Baseline), "forgefleet")
	}
	if opts.Forgefleet, err = exec.LookPath(f.forgefleet); err != nil {
		return opts, fmt.Errorf("%w; run make build, or name the operator's program with --forgefleet", err)
	}
	return opts, nil
}

// run saves what it has measured even if it cannot finish.
func run(ctx context.Context, scenarios []scenario.Scenario, opts rig.Options, folder string, out io.Writer) (err error) {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	// The harness's collections would show as the operator's latency.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	results := newResults()
	for _, s := range scenarios {
		if err = rig.Run(ctx, s, opts, func(t result.Trial) {
			t.Predictions = planner.Compare(t)
			results.Trials = append(results.Trials, t)
			printTrial(out, t)
		}); err != nil {
			err = fmt.Errorf("scenario %q: %w", s.Name, err)
			results.Incomplete = err.Error()
			break
		}
	}
	if len(results.Trials) == 0 {
		return err
	}
	for _, s := range scenarios {
		for _, c := range s.Compare {
			results.Verdicts = append(results.Verdicts, result.Judge(c, results.Trials))
		}
	}
	printVerdicts(out, results.Verdicts)
	return errors.Join(err, save(out, folder, results))
}
