module github.com/forgefleet/forgefleet/hack/tools/dashboards

go 1.26.0

require github.com/grafana/grafana-foundation-sdk/go v0.0.22
