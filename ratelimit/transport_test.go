package ratelimit

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestOneTokenSendsOneRequest(t *testing.T) {
	const idle = 8
	for _, h2 := range []bool{false, true} {
		for _, method := range []string{http.MethodGet, http.MethodDelete, http.MethodPost} {
			t.Run(fmt.Sprintf("%s http2=%t", method, h2), func(t *testing.T) {
				var dropped atomic.Int32
				var together sync.WaitGroup
				together.Add(idle)
				server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
					if body, _ := io.ReadAll(r.Body); len(body) > 0 != (r.Method == http.MethodPost) || len(r.TransferEncoding) > 0 || r.ProtoMajor == 2 != h2 {
						t.Errorf("got %s %s with the body %q and the encoding %q", r.Proto, r.Method, body, r.TransferEncoding)
					}
					if r.URL.Path == "/drop" {
						dropped.Add(1)
						panic(http.ErrAbortHandler)
					}
					together.Done()
					together.Wait()
				}))
				server.EnableHTTP2, server.Config.ErrorLog = h2, log.New(io.Discard, "", 0)
				server.StartTLS()
				defer server.Close()
				base := server.Client().Transport.(*http.Transport)
				base.MaxIdleConnsPerHost = idle
				ledger := &Ledger{accounts: map[string]*account{recordName("s"): {gate: openGate(1e6, 100)}}}
				send := func(path string) error {
					var body io.Reader
					if method == http.MethodPost {
						body = strings.NewReader("{}")
					}
					req, _ := http.NewRequestWithContext(t.Context(), method, server.URL+path, body)
					resp, err := ledger.Transport("s", base).RoundTrip(req)
					if err == nil {
						err = resp.Body.Close()
					}
					return err
				}

				// net/http would try each of these idle connections in turn.
				var wg sync.WaitGroup
				for range idle {
					wg.Go(func() {
						if err := send("/"); err != nil {
							t.Error(err)
						}
					})
				}
				wg.Wait()
				if err := send("/drop"); err == nil || dropped.Load() != 1 {
					t.Errorf("the server saw %d requests, and the error was %v", dropped.Load(), err)
				}
			})
		}
	}
}
