// Package credential reconciles the rotating credentials: ForgejoAccessTokens, ForgejoUserKeys, ForgejoDeployKeys
// and ForgejoRunners. None can be edited, so a change or a rotation issues a successor. The server
// shows enough of each to tell whether a Secret holds it.
//
// One rule mends every crash: the current credential must be in the Secrets, or another is issued.
package credential

import (
	"context"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// defaultGracePeriod gives a mounted Secret time to reach its pods.
const defaultGracePeriod = 10 * time.Minute

// An issuer is what differs between tokens, keys and runners.
type issuer interface {
	// secretKey is where the credential goes in a Secret. It is empty if the spec gives the credential, and nothing is written.
	secretKey() string
	// specDigest stands for what the spec wants, besides the title.
	specDigest() string
	// isGiven reports whether the credential is the very one that the spec gives.
	isGiven(issued) bool
	compare(*diff.Diff, issued)
	describe(issued)

	list(context.Context, *forgejo.Client, *remote.Place) ([]issued, error)
	// issue makes a credential, and returns its secret value if it has one. A predecessor gives it what the spec leaves open.
	issue(ctx context.Context, req *managed.Request, at *remote.Place, title string, predecessor *issued) (issued, string, error)
	revoke(at *remote.Place, id int64) forgejo.PlainWrite
	// contentOf returns what a Secret should hold, or nothing if the value is not this credential's.
	contentOf(req *managed.Request, at *remote.Place, has issued, value string) secrets.Content
}

// An issued is a token, a key or a runner as the server lists it.
type issued struct {
	id        int64
	createdAt time.Time
	title     string
	// proof is a key's fingerprint, the end of a token, or a runner's uuid.
	proof    string
	readOnly bool
	scopes   []string
	// repositories are the full names of those that a token is limited to.
	repositories []string
}

func (i issued) plainTitle() string { return marker.PlainTitle(i.title) }

// A spec is what the kinds' resources have in common.
type spec struct {
	issuer
	resource metav1.Object
	status   *v1alpha1.CredentialStatus
	observes bool
	// title is the value of titleField, and may be empty.
	title, titleField           string
	rotationPeriod, gracePeriod *metav1.Duration
}

// declare takes a nil owner for a credential that lives in a repository.
func (s spec) declare(owner *reference.Reference) managed.Declaration {
	d := managed.Declaration{
		Name: s.name(), Owner: owner, WakeAt: s.expiry(),
		Lister: func(req *managed.Request) managed.Lister { return &client{s, req} },
	}
	if s.gracePeriod != nil {
		d.GracePeriod = s.gracePeriod.Duration
	} else if s.generated() {
		d.GracePeriod = defaultGracePeriod
	}
	return d
}

func (s spec) generated() bool { return s.secretKey() != "" }
func (s spec) name() string    { return resource.WantedName(s.title, s.resource, "") }

// appliedHash is what the status has once the credential is as the spec says.
func (s spec) appliedHash() string { return digest.Of(s.title, s.specDigest()) }

// expiry returns when the credential is to be rotated, or the zero time.
func (s spec) expiry() time.Time {
	if s.status.StoredAt == nil || s.rotationPeriod == nil || s.observes {
		return time.Time{}
	}
	return s.status.StoredAt.Add(s.rotationPeriod.Duration)
}

type client struct {
	spec
	req *managed.Request
}

var _ managed.Matcher = (*client)(nil)

func (c *client) List(ctx context.Context, at *remote.Place) (all []managed.Object, _ error) {
	listed, err := c.list(ctx, c.req.API(), at)
	for _, has := range listed {
		all = append(all, &object{client: c, at: at, has: has})
	}
	return all, err
}

func (c *client) Wanted(context.Context) (func(managed.Object) bool, error) {
	return func(other managed.Object) bool {
		has := other.(*object).has
		return c.isGiven(has) || c.generated() && strings.EqualFold(has.plainTitle(), c.name())
	}, nil
}

func (c *client) Create(ctx context.Context, at *remote.Place) (managed.Object, error) {
	return c.create(ctx, at, nil)
}

func (c *client) create(ctx context.Context, at *remote.Place, predecessor *issued) (*object, error) {
	if c.generated() {
		if err := c.req.Secrets().Try(ctx); err != nil {
			return nil, err
		}
	}
	has, value, err := c.issue(ctx, c.req, at, marker.Title(c.name(), c.req.Marker()), predecessor)
	return &object{client: c, at: at, has: has, value: value, justIssued: true}, err
}
