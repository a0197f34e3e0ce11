package testenv

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Request is one that reached a [Proxy].
type Request struct {
	At time.Time
	// Member is the sender, from its User-Agent.
	Member string
	Method string
	// Path is without /api/v1 and the query.
	Path string
	Body string
}

// IsWrite reports whether the request tried to change something.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet }

func (r Request) String() string { return strings.TrimSpace(r.Method + " " + r.Path + " " + r.Body) }

// A Fault may answer a request in the server's place, and reports whether it did. The
// server is there for it to call, with the ResponseWriter and the body of its choice.
type Fault func(w http.ResponseWriter, r Request, server func(w http.ResponseWriter, body string)) bool

// A Proxy stands in front of a server, records every request and injects faults.
type Proxy struct {
	*httptest.Server

	mu       sync.Mutex // guards everything below
	requests []Request
	fault    Fault
}

var userAgent = regexp.MustCompile(`^forgefleet/\S+ \((\S+)\)$`)

// NewProxy returns a proxy that is yet to be started, with Start or StartTLS.
func NewProxy(target string) (*Proxy, error) {
	to, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(to) }, ErrorLog: quiet}
	p := &Proxy{}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r := Request{At: time.Now(), Method: req.Method, Path: strings.TrimPrefix(req.URL.Path, "/api/v1")}
		if match := userAgent.FindStringSubmatch(req.UserAgent()); match != nil {
			r.Member = match[1]
		}
		body, _ := io.ReadAll(req.Body)
		r.Body = string(body)
		p.mu.Lock()
		p.requests = append(p.requests, r)
		fault := p.fault
		p.mu.Unlock()

		server := func(w http.ResponseWriter, body string) {
			// A request that has arrived takes effect, even if its sender is gone.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(req.Context()), time.Minute)
			defer cancel()
			out := req.Clone(ctx)
			out.Body, out.ContentLength = io.NopCloser(bytes.NewBufferString(body)), int64(len(body))
			forward.ServeHTTP(w, out)
		}
		if fault == nil || !fault(w, r, server) {
			server(w, r.Body)
		}
	}))
	p.Config.ErrorLog = quiet
	return p, nil
}

// Inject replaces the fault; nil is none.
func (p *Proxy) Inject(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// Requests returns the requests that match, in the order of arrival.
func (p *Proxy) Requests(match func(Request) bool) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	matching := slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !match(r) })
	slices.SortStableFunc(matching, func(a, b Request) int { return a.At.Compare(b.At) })
	return matching
}

// Drop closes the connection without an answer. Only a [Fault] may call it.
func Drop() bool { panic(http.ErrAbortHandler) }

// Excess returns the most by which the requests in any window of T seconds exceed qps·T.
// That is the deepest that a bucket of that rate is drawn down.
func Excess(requests []Request, qps float64) (deepest float64) {
	level := 0.0
	for i, r := range requests {
		if i > 0 {
			level = max(0, level-qps*r.At.Sub(requests[i-1].At).Seconds())
		}
		level++
		deepest = max(deepest, level)
	}
	return deepest
}
