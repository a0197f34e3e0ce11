package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const (
	gridWidth = 24
	tag       = "forgefleet"
)

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("$datasource")}

// A board describes one dashboard.
type board struct {
	// uid is part of the dashboard's URL, so changing it breaks bookmarks.
	uid                string
	title, description string
	filters            []filter
	rows               []row
}

// A filter is a variable, named after a label, that offers the label's values in a metric.
type filter struct{ title, label, metric string }

// A row's panels share the dashboard's width evenly.
type row struct {
	height uint32
	panels []panel
}

type panel = cog.Builder[dashboard.Panel]

func rowOf(height uint32, panels ...panel) row { return row{height, panels} }

// build returns the classic dashboard model.
//
//nolint:staticcheck // Grafana before version 12 cannot load its successor.
func (b board) build() (dashboard.Dashboard, error) {
	builder := dashboard.NewDashboardBuilder(b.title).Uid(b.uid).Description(b.description).
		Tags([]string{tag}).Time("now-1h", "now").Refresh("30s").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("Dashboards").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{tag}).KeepTime(true).IncludeVars(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"))
	for _, f := range b.filters {
		builder.WithVariable(f.variable())
	}
	model, err := builder.Build()
	if err != nil {
		return model, err
	}
	model.Panels, err = layOut(b.rows)
	return model, err
}

func (f filter) variable() *dashboard.QueryVariableBuilder {
	query := fmt.Sprintf("label_values(%s, %s)", f.metric, f.label)
	return dashboard.NewQueryVariableBuilder(f.label).Label(f.title).Datasource(datasource).
		Query(dashboard.StringOrMap{String: &query}).Definition(query).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc).
		Multi(true).IncludeAll(true).AllValue(".*").
		Current(dashboard.VariableOption{
			Text:  dashboard.StringOrArrayOfString{ArrayOfString: []string{"All"}},
			Value: dashboard.StringOrArrayOfString{ArrayOfString: []string{"$__all"}},
		})
}

// layOut gives each panel its id and its place, without overlaps or gaps.
func layOut(rows []row) ([]dashboard.PanelOrRowPanel, error) {
	var (
		placed []dashboard.PanelOrRowPanel
		y      uint32
	)
	for _, r := range rows {
		n := uint32(len(r.panels))
		edge := func(i int) uint32 { return uint32(i) * gridWidth / n }
		for i, builder := range r.panels {
			p, err := builder.Build()
			if err != nil {
				return nil, fmt.Errorf("building panel %d: %w", len(placed)+1, err)
			}
			p.Id = new(uint32(len(placed) + 1))
			p.Datasource = &datasource
			p.GridPos = &dashboard.GridPos{X: edge(i), Y: y, W: edge(i+1) - edge(i), H: r.height}
			placed = append(placed, dashboard.PanelOrRowPanel{Panel: &p})
		}
		y += r.height
	}
	return placed, nil
}
