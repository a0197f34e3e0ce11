//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/reconcile"
)

// The stream asks for half as much again as the budget gives, so that the cap is what limits it.
const (
	edited, idle = 48, 24
	editEvery    = 66 * time.Millisecond
	qps, burst   = 20, 5
	// mostMembers is four replicas, one surged, and those that are still leaving.
	mostMembers = 8
)

// A stream edits some repositories in turn, leaves the others alone, and records what the server sees of both.
type stream struct {
	*site
	repos []*v1alpha1.ForgejoRepository
	began time.Time
	stop  func()

	mu       sync.Mutex // guards everything below
	edits    int
	refusals []error
	visits   map[string][]visit // by repository
}

type visit struct {
	testenv.Request
	ended time.Time
}

func (s *site) startStream() *stream {
	st := &stream{site: s, visits: map[string][]visit{}}
	for i := range edited + idle {
		repo := &v1alpha1.ForgejoRepository{ObjectMeta: metav1.ObjectMeta{Namespace: "team-a", Name: fmt.Sprint("stream-", i)}}
		repo.Spec.OrganizationRef = &v1alpha1.Reference{Name: "acme"}
		s.check(s.cluster.Client.Create(s.Context(), repo))
		st.repos = append(st.repos, repo)
	}
	s.awaitReady("team-a")
	s.kubectl("patch", "forgejoinstance", "default", "--type=merge", "-p", fmt.Sprintf(`{"spec":{"resyncPeriod":"100000h","rateLimit":{"qps":%d,"burst":%d}}}`, qps, burst))
	s.awaitBudget()
	names := map[string]string{}
	for _, repo := range st.repos {
		s.check(s.cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(repo), repo))
		names[fmt.Sprint("/repositories/", repo.Status.ID)], names["/repos/acme/"+repo.Name] = repo.Name, repo.Name
	}
	s.proxy.Inject(func(w http.ResponseWriter, r testenv.Request, server func(http.ResponseWriter, string)) bool {
		if names[r.Path] == "" {
			return false
		}
		// A slow server makes an overlap likelier. The visit ends before the replica can have the reply.
		time.Sleep(20 * time.Millisecond)
		st.mu.Lock()
		st.visits[names[r.Path]] = append(st.visits[names[r.Path]], visit{r, time.Now()})
		st.mu.Unlock()
		server(w, r.Body)
		return true
	})

	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	st.began, st.stop = time.Now(), func() { cancel(); running.Wait() }
	s.Cleanup(st.stop)
	running.Go(func() {
		for n, ticks := 0, time.Tick(editEvery); ctx.Err() == nil; n++ {
			<-ticks
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"description":"%d"}}`, n))
			err := s.cluster.Client.Patch(context.WithoutCancel(ctx), st.repos[n%edited], patch)
			st.mu.Lock()
			st.edits, st.refusals = n+1, append(st.refusals, err)
			st.mu.Unlock()
		}
	})
	return st
}

// awaitBudget waits until the ledger holds the stream's limit.
func (s *site) awaitBudget() {
	s.await(func() error {
		status, err := reconcile.Inspect(s.Context(), s.cluster.Config, testenv.Namespace, operator.FleetName)
		if err != nil || len(status.Budgets) != 1 {
			return fmt.Errorf("the budgets are %+v (%w)", status.Budgets, err)
		}
		granted := 0.0
		for _, grant := range status.Budgets[0].Grants {
			granted += grant.QPS
		}
		return errorIf(status.Budgets[0].Limit.QPS != qps || granted > qps, "the budget is %+v", status.Budgets[0])
	})
}

func numberIn(body string) int {
	var edit struct{ Description string }
	_ = json.Unmarshal([]byte(body), &edit)
	n, _ := strconv.Atoi(edit.Description)
	return n
}

// awaitProgress waits until every edited repository has been given an edit that was made after now.
func (st *stream) awaitProgress() {
	st.mu.Lock()
	from := st.edits
	st.mu.Unlock()
	st.await(func() error {
		st.mu.Lock()
		defer st.mu.Unlock()
		for _, repo := range st.repos[:edited] {
			name := repo.Name
			if !slices.ContainsFunc(st.visits[name], func(v visit) bool { return numberIn(v.Body) >= from }) {
				return fmt.Errorf("%s has had no edit since number %d", name, from)
			}
		}
		return nil
	})
}

func (st *stream) finish() {
	st.stop()
	st.awaitReady("team-a")
	st.proxy.Inject(nil)
	st.mu.Lock()
	defer st.mu.Unlock()
	st.check(errors.Join(st.refusals...))

	members := map[string]bool{}
	for i, repo := range st.repos {
		var has struct{ Description string }
		now := &v1alpha1.ForgejoRepository{}
		st.check(errors.Join(st.gitea.Call(st.Context(), http.MethodGet, "/repos/acme/"+repo.Name, "", &has), st.cluster.Client.Get(st.Context(), client.ObjectKeyFromObject(repo), now)))
		visits := st.visits[repo.Name]
		if i >= edited {
			if len(visits) > 0 || now.ResourceVersion != repo.ResourceVersion {
				st.Errorf("P3: %s was left alone, and yet was written or got %d requests", repo.Name, len(visits))
			}
			continue
		}
		if has.Description != *repo.Spec.Description {
			st.Errorf("%s has edit %s and not its last, %s", repo.Name, has.Description, *repo.Spec.Description)
		}
		slices.SortFunc(visits, func(a, b visit) int { return a.At.Compare(b.At) })
		written := -1
		for j, v := range visits {
			members[v.Member] = true
			// A write follows its own replica's read, so another's request just before it means two at work.
			if j > 0 && v.Member != visits[j-1].Member && (v.IsWrite() || v.At.Before(visits[j-1].ended)) {
				st.Errorf("P1: %s had %+v while %+v", repo.Name, v, visits[j-1])
			}
			if v.IsWrite() && numberIn(v.Body) < written {
				st.Errorf("P1: %s went back from edit %d to %s", repo.Name, written, v.Body)
			} else if v.IsWrite() {
				written = numberIn(v.Body)
			}
		}
	}

	all := st.proxy.Requests(func(r testenv.Request) bool { return r.At.After(st.began) })
	for _, r := range all {
		if !strings.HasPrefix(r.Path, "/repositories/") && !strings.HasPrefix(r.Path, "/repos/acme/stream-") && r.Path != "/version" && r.Path != "/user" {
			st.Errorf("P3: a move caused %s", r)
		}
	}
	excess, seconds := testenv.Excess(all, qps), all[len(all)-1].At.Sub(all[0].At).Seconds()
	st.Logf("%d edits; %d requests by %d members in %.0f s, %.1f a second at a cap of %d; the worst window had qps·T + %.1f",
		st.edits, len(all), len(members), seconds, float64(len(all))/seconds, qps, excess)
	// Requests are timed on arrival, so half a second's worth may bunch up on a busy machine.
	if excess > max(burst, mostMembers)+qps/2 {
		st.Error("P4: that is above the cap")
	}
}
