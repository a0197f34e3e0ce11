// Dashboards writes the chart's Grafana dashboards as JSON.
//
//	go -C hack/tools/dashboards run . ../../../charts/forgefleet/dashboards
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: dashboards DIR")
		os.Exit(2)
	}
	for _, b := range []board{overview(), shards()} {
		if err := write(os.Args[1], b); err != nil {
			fmt.Fprintf(os.Stderr, "writing the dashboard %s: %v\n", b.uid, err)
			os.Exit(1)
		}
	}
}

func write(dir string, b board) error {
	model, err := b.build()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(model); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// Grafana's sidecar puts every chart's files into one directory, so the name must be unique.
	return os.WriteFile(filepath.Join(dir, b.uid+".json"), out.Bytes(), 0o644)
}
