// Command forgefleet keeps a Forgejo server in line with Kubernetes resources.
package main

import (
	"os"

	"github.com/forgefleet/forgefleet/internal/cli"
)

func main() { os.Exit(cli.Main()) }
