package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// Grafana's names for units.
const (
	unitCount     = "short"
	unitSeconds   = "s"
	unitRatio     = "percentunit"
	unitRequests  = "reqps"
	unitPerSecond = "ops"
	unitFactor    = "suffix:×"
)

// A series is a query with the legend of its results.
type series struct{ legend, expr string }

func query(refID, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID).Datasource(datasource).Expr(expr)
}

func targets(all ...series) []cog.Builder[variants.Dataquery] {
	var queries []cog.Builder[variants.Dataquery]
	for i, s := range all {
		queries = append(queries, query(string(rune('A'+i)), s.expr).LegendFormat(s.legend).Range())
	}
	return queries
}

// headline shows a present value. It has no colour unless it is given thresholds.
func headline(title, description, unit, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Unit(unit).
		WithTarget(query("A", expr).LegendFormat(title).Instant()).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).Orientation(common.VizOrientationAuto).
		Thresholds(thresholds(dashboard.Threshold{Color: "text"}))
}

func thresholds(steps ...dashboard.Threshold) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps)
}

// greenBelow is green from 0 up to limit, and color from there. "No data" stays uncoloured.
func greenBelow(limit float64, color string) *dashboard.ThresholdsConfigBuilder {
	return thresholds(
		dashboard.Threshold{Color: "text"},
		dashboard.Threshold{Value: new(0.0), Color: "green"},
		dashboard.Threshold{Value: &limit, Color: color},
	)
}

func graph(title, description, unit string, all ...series) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Description(description).Unit(unit).Min(0).
		Targets(targets(all...)).LineWidth(1).ShowPoints(common.VisibilityModeAuto).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		Legend(legend()).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
}

// stack is a graph whose series add up to a total.
func stack(title, description, unit string, all ...series) *timeseries.PanelBuilder {
	return graph(title, description, unit, all...).FillOpacity(30).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal).Group("A"))
}

func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(true).
		DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)
}

func dashed() []dashboard.DynamicConfigValue {
	return []dashboard.DynamicConfigValue{
		{Id: "custom.lineStyle", Value: map[string]any{"fill": "dash", "dash": []int{10, 10}}},
		{Id: "custom.fillOpacity", Value: 0},
		{Id: "custom.stacking", Value: map[string]any{"mode": "none", "group": "A"}},
	}
}
