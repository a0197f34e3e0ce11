package forgejomode

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
)

// A call is an API request on its way through the rules.
type call struct {
	request *http.Request
	body    []byte
	// args are the segments that the current rule's route left open.
	args []string

	gitea *httputil.ReverseProxy
	rules []rule // those still ahead
}

// next returns the answer of the remaining rules, and in the end of Gitea.
func (c *call) next() *reply {
	for i, rule := range c.rules {
		if match := rule.route.FindStringSubmatch(c.request.Method + " " + c.request.URL.EscapedPath()); match != nil {
			rest := *c
			rest.rules = c.rules[i+1:]
			rest.args = slices.DeleteFunc(match[1:], func(arg string) bool { return arg == "" })
			return rule.play(&rest)
		}
	}
	c.request.Body, c.request.ContentLength = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body))
	c.request.TransferEncoding = nil
	recorder := httptest.NewRecorder()
	c.gitea.ServeHTTP(recorder, c.request)
	return &reply{status: recorder.Code, header: recorder.Header(), body: recorder.Body.Bytes()}
}

// reroute changes the path to an escaped one below /api/v1.
func (c *call) reroute(path string) {
	c.request.URL.RawPath = "/api/v1" + path
	// The variable parts come from a path that was parsed before.
	c.request.URL.Path, _ = url.PathUnescape(c.request.URL.RawPath)
}

// question returns a request of the proxy's own with the caller's credentials, which no rule will see.
func (c *call) question(method, path string) *call {
	q := &call{request: c.request.Clone(c.request.Context()), gitea: c.gitea}
	q.request.Method = method
	q.reroute(path)
	q.request.Header.Set("Content-Type", "application/json")
	// Tests count a client's requests in Gitea's access log.
	q.request.Header.Set("User-Agent", "forgejomode")
	return q
}

func (c *call) get(path string) *reply { return c.question(http.MethodGet, path).next() }

// tryWrite finds out whether the caller may write at path. Gitea checks rights before
// it validates, so a POST without the required fields gives 403 or 422 and makes nothing.
func (c *call) tryWrite(path string) *reply {
	q := c.question(http.MethodPost, path)
	q.body = []byte("{}")
	return q.next()
}

var repositoryPath = regexp.MustCompile("^/api/v1(/repos/[^/]+/[^/]+)")

// refuse answers with an error. Bad credentials and a repository that is absent or
// renamed come first on Forgejo too, so those are left for Gitea to report.
func (c *call) refuse(status int, message string) *reply {
	subject := "/version"
	if match := repositoryPath.FindStringSubmatch(c.request.URL.EscapedPath()); match != nil {
		subject = match[1]
	}
	if found := c.get(subject); found.status == http.StatusUnauthorized || found.isElsewhere() {
		return c.next()
	}
	return apiError(c.request, status, message)
}

// fields returns the body as an object, which is nil if it is not one.
func (c *call) fields() map[string]any {
	fields, _ := decode(c.body).(map[string]any)
	return fields
}

func (c *call) setFields(fields map[string]any) { c.body = encode(fields) }

// text returns a field of the body, or "" if it is not a string.
func (c *call) text(field string) string {
	text, _ := c.fields()[field].(string)
	return text
}

// decode returns nil for bad JSON, which is Gitea's to refuse.
func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // Ids must not be rounded.
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // It holds only what JSON can.
	return data
}
