//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// hack/e2e.sh has unpacked the last release, and has loaded its image.
const releasedChart, releasedImage = "../../dist/e2e/release/charts/forgefleet", "forgefleet.test/released"

func TestUpgradeFromTheLastRelease(t *testing.T) {
	s := newSite(t)
	s.step("the release "+testenv.Release+" is at work", func() {
		s.storeAdmin()
		s.helm("install", "forgefleet", releasedChart, "--set", "replicaCount=3,webhook.failurePolicy=Fail,image.tag=e2e,image.repository="+releasedImage)
		s.settle(3, 32)
		s.await(func() error {
			documents, err := testenv.Examples("instance.yaml", s.proxy.URL)
			s.check(err)
			return s.cluster.Apply(s.Context(), documents)
		})
		s.apply("namespace", "organization")
	})
	stream := s.startStream()
	s.step("it is upgraded under a stream of edits", func() {
		stream.awaitProgress()
		s.upgrade("image.tag=,image.repository=ghcr.io/forgefleet/forgefleet")
		s.settle(3, 32)
		for _, pod := range s.pods() {
			if image := pod.Spec.Containers[0].Image; strings.HasPrefix(image, releasedImage) {
				s.Errorf("%s still runs %s", pod.Name, image)
			}
		}
		stream.awaitProgress()
	})
	s.step("no edit was lost or refused, and the promises held", stream.finish)
	s.step("the chart's test passes", func() { s.check(s.helmTest()) })
	s.step("it is removed", s.removeEverything)
}
