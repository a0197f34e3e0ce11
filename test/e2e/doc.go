// Package e2e tests the packaged chart and the image on a cluster with running pods. `make e2e` runs it.
package e2e
