package scenario

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func TestTrialsLieOverTheirScenarioAndFlagsOverBoth(t *testing.T) {
	text := "\ufeff# comment\r\nqps: 7\r\nmix: {user: 2}\r\ntrials:\r\n- {name: a, editsPerSecond: 0}\r\n- {name: b, qps: 9, latency: 1s}\r\n---\r\n---\r\nname: other\r\n"
	all, err := parse([]byte(text), "file")
	if err != nil || len(all) != 2 || Check(all) != nil {
		t.Fatalf("got %+v, %v, %v", all, err, Check(all))
	}
	given, flagged := pflag.NewFlagSet("", pflag.ContinueOnError), Default()
	flagged.Settings.AddFlags(given)
	if err := given.Parse([]string{"--latency=3ms"}); err != nil {
		t.Fatal(err)
	}
	all[0].Override(given)
	a, b := all[0].Trials[0], all[0].Trials[1]
	if a.QPS != 7 || a.EditsPerSecond != 0 || b.QPS != 9 || b.EditsPerSecond != 10 || b.Latency.Duration != 3*time.Millisecond {
		t.Errorf("got %+v and %+v", a, b)
	}
	if !maps.Equal(all[0].Mix, Mix{User: 2}) || all[0].Name != "file" || all[1].Trials[0].Name != "other" || all[1].QPS != Default().QPS {
		t.Errorf("got %+v", all)
	}
}

func TestMistakesInAFileAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "it is empty",
		"objcts: 3":                       `line 1: a scenario has no field "objcts"`,
		"trials: [{name: a, objects: 3}]": `a trial has no field "objects"`,
		"objects: 1,000":                  "expected a whole number without quotes, not `1,000`",
		"objects: 010":                    "plain digits",
		"objects: 2.5":                    "whole number",
		"\nlatency: 100":                  `line 2: "100" is no duration`,
		"trials: {name: a}":               "expected a list",
		"qps: 1\nqps: 2":                  "already defined",
		"trials: [{name: a}, {name: a}]":  `two trials are called "a"`,
		"trials: [{}]":                    "a trial has no name",
		"mix: {repository: 0}":            "no kind with a weight",
		"qps: .nan":                       "qps must be from",
	} {
		all, err := parse([]byte(text), "file")
		if err == nil {
			err = Check(all)
		}
		if err == nil || !strings.Contains(explain(err), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestCountsAddUp(t *testing.T) {
	for objects := 1; objects < 200; objects++ {
		total := 0
		for _, n := range (Population{Objects: objects, Mix: Mix{User: 1, Team: 1, Repository: 0.7}}).Counts() {
			total += n
		}
		if total != objects {
			t.Errorf("%d objects became %d", objects, total)
		}
	}
}

func TestTheProjectsScenariosAreValid(t *testing.T) {
	files, _ := filepath.Glob("../../scenarios/*.yaml")
	if len(files) == 0 {
		t.Fatal("there are none")
	}
	for _, file := range files {
		if all, err := Read(file); err != nil || Check(all) != nil {
			t.Errorf("%s: %v, %v", file, err, Check(all))
		}
	}
}
