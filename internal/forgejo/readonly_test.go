package forgejo

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

// scripted answers with its statuses in turn, and notes when.
type scripted struct {
	statuses []int
	began    time.Time
	seconds  []float64
}

func (s *scripted) RoundTrip(*http.Request) (*http.Response, error) {
	resp := &http.Response{StatusCode: s.statuses[min(len(s.seconds), len(s.statuses)-1)], Header: http.Header{}, Body: http.NoBody}
	if s.seconds = append(s.seconds, time.Since(s.began).Seconds()); resp.StatusCode == http.StatusTooManyRequests {
		resp.Header.Set("Retry-After", "30")
	}
	return resp, nil
}

func TestReadOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &scripted{statuses: []int{200, 200, 429, 200, 503}, began: time.Now()}
		readOnly := ReadOnly{Base: server, Limiter: rate.NewLimiter(2, 1)}
		var statuses []int
		for _, method := range []string{"GET", "PUT", "GET", "GET", "DELETE", "GET"} {
			req, _ := http.NewRequestWithContext(t.Context(), method, "http://127.0.0.1:1", nil)
			if resp, err := readOnly.RoundTrip(req); errors.Is(err, ErrReadOnly) != (method != "GET") {
				t.Errorf("%s: %v", method, err)
			} else if err == nil {
				statuses, _ = append(statuses, resp.StatusCode), resp.Body.Close()
			}
		}
		if want := []float64{0, 0.5, 1, 31, 31.5, 32.5, 34.5, 38.5, 46.5, 62.5}; !slices.Equal(server.seconds, want) || !slices.Equal(statuses, []int{200, 200, 200, 503}) {
			t.Errorf("got %v at %v, want them at %v", statuses, server.seconds, want)
		}
	})
}
