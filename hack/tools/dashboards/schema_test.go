package main

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// checkSchema decodes a dashboard into the types that Grafana generates from its schemas, and refuses what they lack or forbid.
func checkSchema(text string) error {
	var strict, model dashboard.Dashboard //nolint:staticcheck // It is the model that the chart ships.
	// This reports success as an empty list of errors, and then leaves parts of its result unset.
	err := strict.UnmarshalJSONStrict([]byte(text))
	if list, isList := errors.AsType[cog.BuildErrors](err); err != nil && (!isList || len(list) > 0) {
		return err
	}
	if err := json.Unmarshal([]byte(text), &model); err != nil {
		return err
	}
	return model.Validate()
}

func TestShippedDashboardsFitGrafanasSchemas(t *testing.T) {
	plugins.RegisterDefaultPlugins()
	for _, b := range []board{overview(), shards()} {
		data, err := os.ReadFile("../../../charts/forgefleet/dashboards/" + b.uid + ".json")
		if err != nil {
			t.Fatal(err)
		}
		text := string(data)
		if err := checkSchema(text); err != nil {
			t.Errorf("%s: %v", b.uid, err)
		}
		// The check reaches into a panel's place, its options, its field's settings and its queries.
		for right, wrong := range map[string]string{`"gridPos"`: `"gridPosition"`, `"w": 8`: `"w": 25`, `"showLegend"`: `"showLegends"`, `"lineWidth": 1`: `"lineWidth": "thin"`, `"legendFormat"`: `"legend"`} {
			if broken := strings.ReplaceAll(text, right, wrong); broken == text || checkSchema(broken) == nil {
				t.Errorf("%s passes with %s", b.uid, wrong)
			}
		}
	}
}
