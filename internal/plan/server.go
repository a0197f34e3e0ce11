package plan

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// An Access is another way to one instance's server than the one that the operator takes.
type Access struct {
	Instance string
	// URL is normalized. If it is empty, there is no other way.
	URL string
	// Token, if set, takes the place of the instance's, and Transport that of its TLS settings.
	Token     string
	Transport http.RoundTripper
}

// Reaches reports whether this is a way to the named instance's server.
func (a Access) Reaches(instance string) bool { return a.URL != "" && a.Instance == instance }

// ownNamespace is no valid name, so no resource can name a Secret in it.
const ownNamespace = "(plan)"

// connect checks an instance's server, if there is such an instance.
func (p *planner) connect(ctx context.Context, name string, applied *applied) error {
	instances, given := p.world.of("ForgejoInstance"), p.Access.Reaches(name)
	obj, ok := instances.Get(client.ObjectKey{Name: name})
	if placeholder, exists := instances.stored(client.ObjectKey{Name: name}); exists && !ok {
		return fmt.Errorf("ForgejoInstance %s cannot be decoded (%s), so nothing is done for its resources; correct it, or put it among the manifests", name, resource.Misfits(placeholder))
	}
	hidden := !ok && !p.sight.sees(resource.InstanceKind, "")
	switch {
	case hidden && (!given || p.Access.Token == ""):
		return fmt.Errorf("you may not read ForgejoInstance %s; name its server with --url and --instance, and put a token that can read there into FORGEJO_TOKEN", name)
	case !ok && !given:
		return nil
	case !ok && p.Access.Token == "":
		return fmt.Errorf("there is no ForgejoInstance %s to take a token from; put one into FORGEJO_TOKEN", name)
	case !ok:
		obj = p.assumeInstance(name, hidden)
	}

	instance := obj.(*v1alpha1.ForgejoInstance)
	if given {
		p.redirected, _ = forgejo.NormalizeURL(instance.Spec.URL) // Check reports one that cannot be used.
	} else if applied != nil && !sameAccess(instance, applied.was) {
		// Manifests often come from somebody else's pull request.
		return applied.Errorf("spec.url", "the cluster has no such instance with this address and these Secrets, and a file alone cannot have credentials sent anywhere; "+
			"if the address is right, give it with --url and --instance %s", name)
	}
	if given && p.Access.Token != "" {
		p.world.of("Secret").put(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ownNamespace, Name: "token"}, Data: map[string][]byte{"token": []byte(p.Access.Token)}})
		instance.Spec.TokenSecretRef = v1alpha1.SecretKeyReference{Namespace: ownNamespace, Name: "token"}
	}
	if given && p.Access.Transport != nil {
		instance.Spec.TLS = v1alpha1.TLS{}
	}
	if !p.sight.judgesTenancy() {
		instance.Spec.Tenancy = v1alpha1.TenancyOpen
	}
	if err := p.checkInstance(ctx, instance); err != nil {
		return fmt.Errorf("ForgejoInstance %s: %w; if only the operator can reach it or read its Secret, use --url and FORGEJO_TOKEN", name, err)
	}
	return nil
}

// assumeInstance puts one into the world. If the cluster may have one, it gets the address that the statuses have.
func (p *planner) assumeInstance(name string, hidden bool) *v1alpha1.ForgejoInstance {
	instance := &v1alpha1.ForgejoInstance{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.ForgejoInstanceSpec{URL: p.Access.URL, Tenancy: v1alpha1.TenancyOpen}}
	if hidden {
		instance.Spec.URL, instance.Spec.BasicAuthSecretRef = cmp.Or(p.serverInStatuses(name), p.Access.URL), &v1alpha1.SecretReference{Namespace: ownNamespace, Name: "password"}
	} else if p.warn(fmt.Sprintf("there is no ForgejoInstance %s, so this is for one with tenancy: Open", name)); p.Cluster != nil {
		p.sight.tenancy[name] = v1alpha1.TenancyOpen
	}
	p.world.of(resource.InstanceKind).put(instance)
	return instance
}

func (p *planner) serverInStatuses(instance string) string {
	for _, kind := range managedKinds() {
		all, _ := p.world.of(kind).selectBy(fields.OneTermEqualSelector(crds.FieldInstance, instance)) // That is selectable.
		for _, obj := range all {
			if server := operator.Common(kind, obj).Status.Server; server != "" {
				return server
			}
		}
	}
	return ""
}

// instanceNamed returns nil if there is none.
func (p *planner) instanceNamed(name string) *v1alpha1.ForgejoInstance {
	obj, _ := p.world.of(resource.InstanceKind).Get(client.ObjectKey{Name: name})
	instance, _ := obj.(*v1alpha1.ForgejoInstance)
	return instance
}

// checkInstance asks the server. The account of a token that was only given to the plan must not pass for the operator's.
func (p *planner) checkInstance(ctx context.Context, instance *v1alpha1.ForgejoInstance) error {
	account := instance.Status.Account
	if err := p.instances.Preview(ctx, instance); err != nil || instance.Spec.TokenSecretRef.Namespace != ownNamespace {
		return err
	}
	p.sight.ownToken, p.sight.plainToken = true, !remote.SeesEverything(instance)
	if p.sight.plainToken {
		p.warn("the token is no site admin's, so an object that it cannot see is taken not to exist")
	}
	if account != "" || p.sight.plainToken && p.Cluster != nil {
		instance.Status.Account = account
	}
	return nil
}

func sameAccess(instance *v1alpha1.ForgejoInstance, was client.Object) bool {
	old, ok := was.(*v1alpha1.ForgejoInstance)
	return ok && old.Spec.URL == instance.Spec.URL && old.Spec.TokenSecretRef == instance.Spec.TokenSecretRef &&
		reflect.DeepEqual(old.Spec.BasicAuthSecretRef, instance.Spec.BasicAuthSecretRef) && reflect.DeepEqual(old.Spec.TLS, instance.Spec.TLS)
}

// transport changes the address last of all. The instance keeps its own, which statuses and Secrets are compared with.
func (p *planner) transport(server string, base http.RoundTripper) http.RoundTripper {
	if server == p.redirected {
		if p.Access.Transport != nil {
			base = p.Access.Transport
		}
		base = redirect{from: server, to: p.Access.URL, base: base}
	}
	if p.limiters[server] == nil {
		p.limiters[server] = rate.NewLimiter(rate.Limit(p.QPS), 1)
	}
	return remembering{p.memoryOf(server), forgejo.ReadOnly{Base: base, Limiter: p.limiters[server]}}
}

type redirect struct {
	from, to string
	base     http.RoundTripper
}

func (r redirect) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	if req.URL, err = url.Parse(r.to + strings.TrimPrefix(req.URL.String(), r.from)); err != nil {
		return nil, err
	}
	req.Host = req.URL.Host
	return r.base.RoundTrip(req)
}
