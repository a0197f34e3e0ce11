package forgejo

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/time/rate"
)

// ErrReadOnly is a [ReadOnly] transport's answer to a request that would change something.
var ErrReadOnly = errors.New("nothing may be written")

// ReadOnly is a transport for commands that only look. It sends nothing but GET, each with a token
// from the limiter, and sends one again, a few times, if the server asks for patience.
type ReadOnly struct {
	Base    http.RoundTripper
	Limiter *rate.Limiter
}

const (
	readAttempts = 6
	longestPause = 10 * time.Minute
)

// RoundTrip implements [http.RoundTripper].
func (t ReadOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return nil, ErrReadOnly
	}
	for attempt := 1; ; attempt++ {
		if err := t.Limiter.Wait(req.Context()); err != nil {
			return nil, err
		}
		resp, err := t.Base.RoundTrip(req)
		if err != nil || attempt == readAttempts || resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode < http.StatusBadGateway {
			return resp, err
		}
		_ = resp.Body.Close()
		select {
		case <-time.After(pauseFor(resp.Header.Get("Retry-After"), attempt)):
		case <-req.Context().Done():
			return nil, req.Context().Err()
		}
	}
}

func pauseFor(retryAfter string, attempt int) time.Duration {
	if seconds, err := strconv.ParseUint(retryAfter, 10, 31); err == nil {
		return min(time.Duration(seconds)*time.Second, longestPause)
	}
	if until, err := http.ParseTime(retryAfter); err == nil {
		return min(time.Until(until), longestPause)
	}
	return time.Second << (attempt - 1)
}
