package main

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/forgefleet/forgefleet/ring"
)

// Whichever way the shards fall, the demo must show every replica at work.
func TestExamplesReachEveryReplica(t *testing.T) {
	examples, err := os.ReadFile("../../examples/services.yaml")
	if err != nil {
		t.Fatal(err)
	}
	unused, _ := ring.Split(shards)
	for _, match := range regexp.MustCompile(`metadata: \{name: (\S+), namespace: (\S+)\}`).FindAllStringSubmatch(string(examples), -1) {
		unused = slices.DeleteFunc(unused, func(s ring.Shard) bool { return s.Contains(ring.Slot(match[2], match[1])) })
	}
	if len(unused) >= shards/replicas {
		t.Errorf("a replica could get only the empty shards %v", unused)
	}
}
