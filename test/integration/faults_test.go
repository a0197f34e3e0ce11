package integration

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// forward sends a request on to Gitea; see [testenv.Fault].
type forward = func(http.ResponseWriter, string)

func isCreate(r testenv.Request) bool {
	return r.Method == http.MethodPost && slices.Contains([]string{"orgs", "repos", "users", "teams", "hooks", "keys", "oauth2", "tokens", "push_mirrors"}, path.Base(r.Path)) ||
		r.IsWrite() && r.Method != http.MethodDelete && strings.Contains(r.Path, "/actions/")
}

func everything(testenv.Request) bool { return true }

// answer replies to the matching requests in Gitea's place.
func (x *tenant) answer(match func(testenv.Request) bool, status int, body string) {
	x.proxy.Inject(func(w http.ResponseWriter, r testenv.Request, _ forward) bool {
		if !match(r) {
			return false
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
		return true
	})
}

// onFirstCreate gives the first create to instead, with a function that makes it land, and
// then drops its connection. If outage is set, so is every later one until the fault is replaced.
func (x *tenant) onFirstCreate(outage bool, instead func(r testenv.Request, land func())) {
	var seen atomic.Bool
	x.proxy.Inject(func(_ http.ResponseWriter, r testenv.Request, server forward) bool {
		switch {
		case isCreate(r) && !seen.Swap(true):
			instead(r, func() { server(httptest.NewRecorder(), r.Body) })
			return testenv.Drop()
		case outage && seen.Load() && r.Path != "/version" && r.Path != "/user":
			return testenv.Drop()
		default:
			return false
		}
	})
}

func landing(_ testenv.Request, land func()) { land() }

// A hold keeps replies from their senders.
type hold struct {
	x       *tenant
	count   atomic.Int32
	release func()
}

// hold lets the matching requests reach Gitea, and delays their replies until release.
func (x *tenant) hold(match func(testenv.Request) bool) *hold {
	released := make(chan struct{})
	h := &hold{x: x, release: sync.OnceFunc(func() { close(released) })}
	x.Cleanup(h.release)
	x.proxy.Inject(func(w http.ResponseWriter, r testenv.Request, server forward) bool {
		if !match(r) {
			return false
		}
		reply := httptest.NewRecorder()
		server(reply, r.Body)
		h.count.Add(1)
		<-released
		return relay(w, reply)
	})
	return h
}

func (h *hold) await(n int32) {
	h.x.Helper()
	await(h.x.T, func() error { return expect(h.count.Load() >= n, "%d of %d requests have arrived", h.count.Load(), n) })
}

// relay passes on a reply that was kept back.
func relay(w http.ResponseWriter, reply *httptest.ResponseRecorder) bool {
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
	return true
}
