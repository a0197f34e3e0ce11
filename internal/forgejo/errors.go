package forgejo

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/internal/printable"
)

// An Error is a call that failed. Its text never holds a credential, and stays the same
// from one attempt to the next, so that it can be stored in a status.
type Error struct {
	Method, Path string
	// Status is the HTTP status, or 0 if there was no complete reply.
	Status  int
	Message string

	// fromAPI means that the API itself answered, and not a proxy or its own router.
	fromAPI bool
	// docs is the address of the API's documentation, which its errors carry.
	docs string
	// explained means that the reply was JSON with a message. Some checks ahead of the API's handlers give no more than that.
	explained bool
	// dangling means that the name redirects to an account that has been deleted.
	dangling bool
	// movedTo is the path that the name redirects to, if that is how a rename looks.
	movedTo string
	// sudo and basic say whether the call was made as another account, and with a password.
	sudo, basic bool
	cause       error
}

// FromAPI reports whether one of the API's own handlers answered, which name its documentation.
func (e *Error) FromAPI() bool { return e.docs != "" }

// Explained reports whether the reply was JSON with a message, as that of a proxy or a router seldom is.
func (e *Error) Explained() bool { return e.explained }

// WithPassword reports whether the call signed in with a password, and not with the token.
func (e *Error) WithPassword() bool { return e.basic }

func (e *Error) Error() string {
	path, _, _ := strings.Cut(e.Path, "?")
	text := strings.TrimSpace(e.Method + " /api/v1" + path)
	if e.Status != 0 {
		text += fmt.Sprintf(": %d %s", e.Status, http.StatusText(e.Status))
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

// StatusOf returns the HTTP status of a failed call, or 0.
func StatusOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// IsNotFound reports whether the API itself said that there is no such object. Any
// other 404, from a proxy or for an unknown route, says nothing about the object.
func IsNotFound(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == http.StatusNotFound && e.fromAPI
}

// IsForbidden reports whether the server does not let the token do it.
func IsForbidden(err error) bool { return StatusOf(err) == http.StatusForbidden }

// IsUnknownRoute reports whether the server lacks the call, as opposed to the object.
func IsUnknownRoute(err error) bool {
	return StatusOf(err) == http.StatusNotFound && !IsNotFound(err) && !IsRedirect(err)
}

// IsSettled reports whether the server is surely done with a call that failed. A proxy's
// 502 or 504 only says that the proxy has stopped waiting.
func IsSettled(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.fromAPI || e.Status/100 == 4 && e.Status != http.StatusRequestTimeout)
}

// IsRedirect reports whether the reply was a redirect, as for a name from before a rename.
func IsRedirect(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.Status/100 == 3 || e.dangling)
}

// IsFormerName reports whether the reply is what a rename leaves behind. A redirect to a login page, or to
// the same path at another address, says nothing about a name.
func IsFormerName(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.movedTo != "" || e.dangling)
}

// NewName returns the name that an account's former name seems to lead to, or "". It is only a hint.
func NewName(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.movedTo[strings.LastIndex(e.movedTo, "/")+1:]
	}
	return ""
}

// IsSignInRefused reports whether the credentials are right, but their account may make no call at all: it is inactive
// or prohibited, has to change its password, or lacks a required second factor. Only the text, which is translated, says which.
func IsSignInRefused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	// The refusal of sudo looks the same. A write follows a read that the account could make.
	return ok && e.Status == http.StatusForbidden && e.explained && !e.fromAPI && !e.sudo && e.Method == http.MethodGet
}

// danglingReplies are plain text. An organization's former names outlive it, and answer so until somebody
// takes them: Gitea 1.25 with the first, and earlier versions with the second.
var danglingReplies = map[int]string{http.StatusNotFound: "user does not exist", http.StatusInternalServerError: "unable to get user"}

// Forgejo from 11.0.4 answers a former name with a JSON 500 that begins so. On other
// routes than those that look up a name, the missing account could be any.
const danglingMessage = "user does not exist [uid: "

var nameLookup = regexp.MustCompile(`^/((users|orgs)/[^/?]+|orgs/[^/]+/teams\?.*|repos/[^/]+/[^/?]+)$`)

func (e *Error) markDangling() {
	e.dangling, e.Message = true, "this is a former name of an account that has been deleted"
}

// isRename goes by the status, and by a changed path that is as deep as the former. Its text can be garbage.
func isRename(status int, from string, to *url.URL) bool {
	from, _, _ = strings.Cut("/api/v1"+from, "?")
	changed := !strings.HasSuffix(to.EscapedPath(), from) && strings.Count(to.EscapedPath(), "/") >= strings.Count(from, "/")
	return changed && (status == http.StatusMovedPermanently || status == http.StatusTemporaryRedirect)
}

func refusal(method, path string, r reply, secrets []string) *Error {
	e := &Error{Method: method, Path: path, Status: r.status}
	var body struct {
		Message *string  `json:"message"`
		URL     *string  `json:"url"`
		Errors  []string `json:"errors"`
	}
	switch {
	case r.status/100 == 3:
		if to, err := url.Parse(r.header.Get("Location")); err == nil {
			e.Message = tidy("to "+(&url.URL{Scheme: to.Scheme, Host: to.Host, Path: to.Path}).String(), secrets)
			if isRename(r.status, path, to) {
				e.movedTo = to.Path
			}
		}
	case len(r.body) > 1 && strings.TrimSuffix(string(r.body), "\n") == danglingReplies[r.status]:
		e.markDangling()
	case json.Unmarshal(r.body, &body) == nil && body.Message != nil:
		e.explained, e.fromAPI, e.docs = true, body.URL != nil, ptr.Deref(body.URL, "")
		e.Message = tidy(strings.Join(append([]string{*body.Message}, body.Errors...), ": "), secrets)
		if r.status == http.StatusInternalServerError && strings.HasPrefix(e.Message, danglingMessage) && method == http.MethodGet && nameLookup.MatchString(path) {
			e.markDangling()
		}
	}
	return e
}

// describe leaves out what differs between attempts, such as the local port and the time.
func describe(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return "no such host: " + dns.Name
		}
		return "cannot look up " + dns.Name
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "the server's certificate has expired or is not yet valid"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op + ": " + op.Err.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	return err.Error()
}

// tidy makes a server's words fit to show: one short line, without the credentials, which
// some versions quote when they reject them.
func tidy(text string, secrets []string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, "[hidden]", url.QueryEscape(secret), "[hidden]", url.PathEscape(secret), "[hidden]").Replace(text)
		}
	}
	text = printable.Line(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " "))
	if runes := []rune(text); len(runes) > 300 {
		return string(runes[:300]) + "…"
	}
	return text
}

// WasRefused reports whether a write surely changed nothing, because it was not sent or the server turned it down.
func WasRefused(err error) bool {
	_, sent := errors.AsType[*Error](err)
	return err != nil && (!sent || StatusOf(err)/100 == 4 && IsSettled(err))
}
