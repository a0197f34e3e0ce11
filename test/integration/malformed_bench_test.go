//go:build bench

package integration

import (
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
)

func TestBenchListsWithAMalformedResource(t *testing.T) {
	f := newLaxFleet(t)
	x, made := bareTenant(t, f), 0
	measure := func() string {
		began, listed := time.Now(), 0
		check(t, operator.Each(t.Context(), f.Client, &v1alpha1.ForgejoRepositoryList{}, func(client.Object) error {
			listed++
			return nil
		}))
		list := time.Since(began)
		f.forgefleet(t, 2, "doctor")
		return fmt.Sprintf("%d listed in %s, doctor in %s", listed, list.Round(time.Millisecond), (time.Since(began) - list).Round(time.Millisecond))
	}
	for _, size := range []int{300, 3000} {
		prefix := unique("repo") + "-"
		check(t, x.applyBulk(prefix, size-made))
		made = size
		t.Logf("%d repositories, none malformed: %s", size, measure())
		repo := x.repository(prefix + "0")
		x.spoil(repo)
		t.Logf("%d repositories, one malformed: %s", size, measure())
		x.edit(repo, `{"hasProjects":null}`)
	}
}
