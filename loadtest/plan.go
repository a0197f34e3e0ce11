package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/loadtest/internal/planner"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

func newPlan() *cobra.Command {
	s := scenario.Default()
	var page time.Duration
	var source censusFlags
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Print Helm values for a load, or say that the server's quota cannot carry it",
		Example: `  loadtest plan --objects 5000 --mix furnishedRepository --edits-per-second 5 --latency 20ms --quota 150 >values.yaml
  loadtest plan --from-cluster --settings-period 45s --resync-period 30m`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !(s.QPS >= 1 && s.QPS <= 1e6) {
				return fmt.Errorf("--quota must be from 1 to 1000000, not %g", s.QPS)
			}
			if err := errors.Join(s.Population.Check(), s.Settings.Check()); err != nil {
				return err
			}
			if page < 0 || page > time.Minute {
				return fmt.Errorf("--page-latency must be from 0s to 1m, not %s", page)
			}
			census, err := source.take(cmd)
			if err != nil {
				return err
			}
			kept, err := keepPeriods(cmd.Flags(), census)
			if err != nil {
				return err
			}
			load, inputs := planner.Load{Population: s.Population}, describeInputs(cmd.Flags(), census)+kept
			if census != nil {
				load = census.Load
			}
			plan, err := planner.Recommend(load, s.Settings, cmp.Or(page, listcache.PageCost*s.Latency.Duration))
			if err != nil {
				_, _ = fmt.Fprint(cmd.ErrOrStderr(), inputs)
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), inputs, plan.Values())
			return err
		},
	}
	flags, all := cmd.Flags(), pflag.NewFlagSet("", pflag.ContinueOnError)
	s.Population.AddFlags(all)
	s.Settings.AddFlags(all)
	all.Lookup("latency").Usage = "time that the server takes to answer"
	all.Lookup("edits-per-second").Usage = "rate of edits at the busiest time"
	for _, name := range []string{
		"objects", "mix", "tenants", "edits-per-second", "latency", "resync-period", "settings-period", "access-period", "protections-period", "attached-period",
	} {
		flags.AddFlag(all.Lookup(name))
	}
	flags.DurationVar(&page, "page-latency", 0, "time that it takes for a list of 50 repositories (default: five times --latency)")
	flags.Float64Var(&s.QPS, "quota", s.QPS, "requests per second that the server can spare")
	source.addFlags(flags)
	flags.SortFlags = false
	return cmd
}

// keepPeriods gives the flags that were left out the periods of the counted instance, and returns a comment on that.
func keepPeriods(flags *pflag.FlagSet, census *planner.Census) (comment string, _ error) {
	if census == nil || census.Instance == nil {
		return "", nil
	}
	parts := ptr.Deref(census.Instance.ResyncPeriods, v1alpha1.ResyncPeriods{})
	periods := map[string]*metav1.Duration{
		"resync-period": census.Instance.ResyncPeriod, "settings-period": parts.Settings, "access-period": parts.Access,
		"protections-period": parts.Protections, "attached-period": parts.Attached,
	}
	for _, name := range slices.Sorted(maps.Keys(periods)) {
		if period := periods[name]; period != nil && period.Duration > 0 && !flags.Changed(name) {
			if err := flags.Set(name, period.Duration.String()); err != nil {
				return "", err
			}
			comment += fmt.Sprintf(" --%s %s", name, period.Duration)
		}
	}
	if comment != "" {
		comment = "# As the ForgejoInstance default has them:" + comment + "\n"
	}
	return comment, nil
}

// describeInputs returns comments on those that the user has not given. The census may be nil.
func describeInputs(flags *pflag.FlagSet, census *planner.Census) (text string) {
	names, defaults := []string{"edits-per-second", "latency", "resync-period", "quota"}, ""
	if census != nil {
		text = fmt.Sprintf("# Counted: --objects %d --mix %s --tenants %d\n", census.Objects, census.Mix, census.Tenants)
	} else {
		names = append([]string{"objects", "mix", "tenants"}, names...)
	}
	for _, name := range names {
		if !flags.Changed(name) {
			defaults += fmt.Sprintf(" --%s %s", name, flags.Lookup(name).DefValue)
		}
	}
	if defaults != "" {
		text += "# These inputs are defaults, and not yours:" + defaults + "\n"
	}
	return text
}
