package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// checkSchema decodes a dashboard into the types that Grafana generates from its schemas, and refuses what they lack or forbid.
func checkSchema(text string) error {
	var model dashboard.Dashboard //nolint:staticcheck // It is the model that the chart ships.
	if err := model.UnmarshalJSONStrict([]byte(text)); err != nil {
		return err
	}
	if len(model.Panels) == 0 {
		return fmt.Errorf("%s has no panels", *model.Uid)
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
		for right, wrong := range map[string]string{`"gridPos"`: `"gridPosition"`, `"showLegend"`: `"showLegends"`, `"lineWidth": 1`: `"lineWidth": "thin"`, `"legendFormat"`: `"legend"`} {
			if broken := strings.ReplaceAll(text, right, wrong); broken == text || checkSchema(broken) == nil {
				t.Errorf("%s passes with %s", b.uid, wrong)
			}
		}
	}
}
