package connection

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/ratelimit"
)

// A Permit lets the requests of one write through a client's transport, and has what their records say.
// Only the engine's guard makes one.
type Permit struct {
	Resource string
	Cause    Cause
	Changes  []RecordedChange
	// Recheck, if set, is asked again about a request that has waited for its token. An error keeps that from being sent.
	Recheck func() error
}

// A Cause is why a write is sent.
type Cause string

// The causes.
const (
	CauseCreate   Cause = "create"
	CauseEdit     Cause = "edit"
	CauseDrift    Cause = "drift"
	CauseRotation Cause = "rotation"
	CauseStandard Cause = "standard"
	CauseDeletion Cause = "deletion"
	CauseCleanup  Cause = "cleanup"
)

// A RecordedChange is one field in a record. A secret field has no values.
type RecordedChange struct {
	Field string          `json:"field"`
	Old   json.RawMessage `json:"old,omitempty"`
	New   json.RawMessage `json:"new,omitempty"`
	Drift bool            `json:"drift,omitempty"`
}

type permitKey struct{}

// Attach returns the context to send the write with.
func (p *Permit) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, permitKey{}, p)
}

func permitOf(req *http.Request) *Permit {
	permit, _ := req.Context().Value(permitKey{}).(*Permit)
	return permit
}

var errUnguarded = errors.New("the write did not come through the guard; this is a bug")

// guardedTransport refuses a write that has no permit, before that takes from the budget.
type guardedTransport struct{ next http.RoundTripper }

func (t guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !ratelimit.IsWrite(req) {
		return t.next.RoundTrip(req)
	}
	if permitOf(req) == nil {
		return nil, errors.Join(errUnguarded, req.Body.Close())
	}
	ctx, callOff := context.WithCancelCause(req.Context()) // Otherwise it ends with the reconcile.
	return t.next.RoundTrip(req.WithContext(context.WithValue(ctx, waitKey{}, wait{time.Now(), callOff})))
}

// A wait is a write's, for its token.
type wait struct {
	since time.Time
	// callOff cancels the request, so that the budget does not take it for one that went unanswered.
	callOff context.CancelCauseFunc
}

type waitKey struct{}

// staleAfter is how long a write may wait before its permit is checked again.
const staleAfter = 100 * time.Millisecond

// recheckingTransport stops a write whose permit has lapsed during its wait. It is below the budget.
type recheckingTransport struct{ next http.RoundTripper }

func (t recheckingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if waited, ok := req.Context().Value(waitKey{}).(wait); ok && time.Since(waited.since) >= staleAfter && permitOf(req).Recheck != nil {
		if err := permitOf(req).Recheck(); err != nil {
			waited.callOff(err)
			return nil, errors.Join(err, req.Body.Close())
		}
	}
	return t.next.RoundTrip(req)
}

// recordingTransport logs each write that really leaves. It is below the budget and the fence.
type recordingTransport struct {
	instance string
	next     http.RoundTripper
}

func (t recordingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !ratelimit.IsWrite(req) {
		return t.next.RoundTrip(req)
	}
	// With this, a record can be found in the log of the server or of its proxy.
	id := rand.Text()
	req = req.Clone(req.Context())
	req.Header.Set("X-Request-Id", id)
	resp, err := t.next.RoundTrip(req)
	status := 0
	if err == nil {
		status = resp.StatusCode
	}
	permit := permitOf(req)
	_, route, _ := strings.Cut(req.URL.EscapedPath(), "/api/v1")
	logr.FromContextOrDiscard(req.Context()).Info("Sent a write", "resource", permit.Resource, "instance", t.instance, "method", req.Method, "route", route,
		"requestID", id, "outcome", outcomeOf(status), "status", status, "cause", string(permit.Cause), "changes", diff.JSON(permit.Changes))
	return resp, err
}

func outcomeOf(status int) string {
	switch status / 100 {
	case 0:
		return "unanswered"
	case 2:
		return "accepted"
	case 5:
		return "failed"
	default:
		return "refused"
	}
}
