package forgejo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// An endpoint is one call of the API, with the types of its request and reply.
type endpoint[In, Out any] struct {
	method string
	// pattern is the path as the server's swagger spells it, and any query.
	pattern string
	// maxItems bounds a list, and is 0 for a short one.
	maxItems int
}

// none stands for a body that is absent or ignored.
type none struct{}

// catalog lists every endpoint, for the test that holds them against a swagger document.
var catalog []signature

type signature struct {
	method, pattern string
	in, out         reflect.Type
}

func define[In, Out any](method, pattern string) endpoint[In, Out] {
	catalog = append(catalog, signature{method, pattern, reflect.TypeFor[In](), reflect.TypeFor[Out]()})
	return endpoint[In, Out]{method: method, pattern: pattern}
}

// optionalRoutes and optionalFields hold what only the servers with a capability have. The same
// test checks that a document has each of them exactly if the version that it states should.
var (
	optionalRoutes = map[string]Capability{}
	optionalFields = map[jsonField]Capability{}
	// unusedRoutes are called only on servers with the capability. Others may have a route of that name which differs.
	unusedRoutes = map[string]Capability{}
)

type jsonField struct {
	of   reflect.Type
	name string
}

// onlyWith declares that only some servers have the route.
func (e endpoint[In, Out]) onlyWith(c Capability) endpoint[In, Out] {
	optionalRoutes[e.method+" "+e.pattern] = c
	return e
}

// onlyUsedWith declares that the route is called only on some servers, whatever the others have there.
func (e endpoint[In, Out]) onlyUsedWith(c Capability) endpoint[In, Out] {
	unusedRoutes[e.method+" "+e.pattern] = c
	return e
}

// fieldsOnlyWith declares that only some servers have these fields of T, given by their JSON names.
func fieldsOnlyWith[T any](c Capability, names ...string) none {
	for _, name := range names {
		optionalFields[jsonField{reflect.TypeFor[T](), name}] = c
	}
	return none{}
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// A NameError is a call that cannot reach its object, because of a name in its path.
type NameError struct {
	Name string
	// decoded means that it was sent, and that a proxy took its slash for part of the path.
	decoded bool
}

func (e *NameError) Error() string {
	if e.decoded {
		return fmt.Sprintf("the name %.200q cannot be part of a URL while the server's proxy decodes %%2F, as nginx does if proxy_pass has a path", e.Name)
	}
	return fmt.Sprintf("the name %.200q cannot be part of a URL, because a proxy could read it as the path of something else", e.Name)
}

// checkSegment refuses a name that escaping does not protect. Some proxies decode the path, and
// then merge its slashes and resolve its dots; some take a backslash for a slash, or drop what follows a semicolon.
func checkSegment(name string) error {
	for part := range strings.SplitSeq(strings.ReplaceAll(name, `\`, "/"), "/") {
		if part, _, _ = strings.Cut(part, ";"); part == "" || part == "." || part == ".." {
			return &NameError{Name: name}
		}
	}
	return nil
}

// expand fills the pattern's placeholders. Each argument stays one path segment or query value.
func expand(pattern string, args []string) (string, error) {
	var path strings.Builder
	done := 0
	for i, at := range placeholder.FindAllStringIndex(pattern, -1) {
		path.WriteString(pattern[done:at[0]])
		arg := args[i]
		switch err := checkSegment(arg); {
		case strings.Contains(pattern[:at[0]], "?"):
			path.WriteString(url.QueryEscape(arg))
		case err != nil:
			return "", err
		case pattern[at[0]:at[1]] == "{branch}":
			// It ends its route, which takes any number of segments there.
			path.WriteString(strings.ReplaceAll(url.PathEscape(arg), "%2F", "/"))
		case strings.Contains(arg, "/") && !strings.HasSuffix(pattern[:at[0]], "/branch_protections/"):
			return "", &NameError{Name: arg}
		default:
			path.WriteString(url.PathEscape(arg))
		}
		done = at[1]
	}
	return path.String() + pattern[done:], nil
}

func (e endpoint[In, Out]) call(ctx context.Context, c *Client, in In, args ...string) (Out, error) {
	out, _, err := e.exchange(ctx, c, in, args)
	return out, err
}

// do is call without the reply.
func (e endpoint[In, Out]) do(ctx context.Context, c *Client, in In, args ...string) error {
	_, err := e.call(ctx, c, in, args...)
	return err
}

func decimal(id int64) string { return strconv.FormatInt(id, 10) }

func (e endpoint[In, Out]) exchange(ctx context.Context, c *Client, in In, args []string) (out Out, _ http.Header, err error) {
	path, err := expand(e.pattern, args)
	if err != nil {
		return out, nil, err
	}
	var body []byte
	if _, absent := any(in).(none); !absent {
		if body, err = json.Marshal(in); err != nil {
			return out, nil, err
		}
	}
	var r reply
	switch {
	case c.answer != nil:
		r, err = c.sendThrough(ctx, e.method, path)
	case c.joiner != nil:
		r, err = c.sendJointly(ctx, e.method, path, body)
	default:
		r, err = c.send(ctx, e.method, path, body)
	}
	if err != nil {
		return out, nil, err
	}
	defer r.recycle()
	out, err = decode[Out](e.method, path, r)
	return out, r.header, err
}
