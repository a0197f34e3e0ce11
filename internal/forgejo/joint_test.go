package forgejo_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// A slowServer has each request wait a second for the budget, and answers a second later. A repository's id is the request's number.
type slowServer struct {
	waiting forgejo.WaitingReads
	sent    atomic.Int64
	// failing is the number of a request that gets a 500.
	failing int64
}

type stepFunc func(*http.Request) (*http.Response, error)

func (f stepFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (s *slowServer) client(group string) *forgejo.Client {
	network := forgejo.Departing{Next: stepFunc(func(*http.Request) (*http.Response, error) {
		number, reply := s.sent.Add(1), httptest.NewRecorder()
		if time.Sleep(time.Second); number == s.failing {
			reply.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = fmt.Fprintf(reply, `{"id":%d,"name":"site","full_name":"acme/site","owner":{"id":1,"login":"acme"}}`, number)
		return reply.Result(), nil
	})}
	c := clientFor("http://forgejo.test", token)
	c.Transport = stepFunc(func(req *http.Request) (*http.Response, error) {
		select {
		case <-time.After(time.Second):
			return network.RoundTrip(req)
		case <-req.Context().Done():
			return nil, req.Context().Err()
		}
	})
	return c.Joining(&s.waiting, group)
}

func TestReadsThatWaitTogetherShareARequest(t *testing.T) {
	type read struct {
		after, giveUp time.Duration
		group         string
		id            int64
		wrote         bool
	}
	const soon = 100 * time.Millisecond
	for name, tc := range map[string]struct {
		reads   []read
		failing int64
		// want has the request that answered each read, or 0 for a failure.
		want []int64
	}{
		"while the first waits":         {reads: []read{{}, {after: soon}, {after: 9 * soon}}, want: []int64{1, 1, 1}},
		"not once it has left":          {reads: []read{{}, {after: 11 * soon}, {after: 12 * soon}}, want: []int64{1, 2, 2}},
		"not for another object":        {reads: []read{{}, {after: soon, id: 1}}, want: []int64{1, 2}},
		"not across groups":             {reads: []read{{}, {after: soon, group: "other"}}, want: []int64{1, 2}},
		"not behind one that may wait":  {reads: []read{{after: 19 * soon}, {wrote: true}}, want: []int64{2, 3}},
		"a failure is not shared":       {reads: []read{{}, {after: soon}}, failing: 1, want: []int64{0, 2}},
		"nor is the first's giving up":  {reads: []read{{giveUp: 2 * soon}, {after: soon}, {after: 3 * soon}}, want: []int64{0, 1, 2}},
		"nor is the second's giving up": {reads: []read{{}, {after: soon, giveUp: soon}}, want: []int64{1, 0}},
	} {
		synctest.Test(t, func(t *testing.T) {
			server, got := &slowServer{failing: tc.failing}, make([]int64, len(tc.reads))
			var readers sync.WaitGroup
			for i, r := range tc.reads {
				readers.Go(func() {
					time.Sleep(r.after)
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					if r.giveUp > 0 {
						time.AfterFunc(r.giveUp, cancel)
					}
					c := server.client(r.group)
					if r.wrote {
						_ = forgejo.DeleteRepository("acme", "old").Do(ctx, c)
					}
					repo, _ := c.RepositoryByID(ctx, 7+r.id)
					got[i] = repo.ID
				})
			}
			if readers.Wait(); !slices.Equal(got, tc.want) {
				t.Errorf("%s: the reads got the replies %v, want %v", name, got, tc.want)
			}
		})
	}
}
