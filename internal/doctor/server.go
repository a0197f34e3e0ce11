package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/version"
)

// requestTimeout is short, because a server that only the cluster can reach may just not answer.
const requestTimeout = 10 * time.Second

// adminsAmong asks the server, since neither a status nor a repository shows that an owner is a site admin.
// It reads each owner or the list of all users, whichever takes fewer requests.
func (e *examination) adminsAmong(ctx context.Context, instance *v1alpha1.ForgejoInstance, suspects []*owner) (admins []*owner, _ error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	api, err := e.connect(ctx, instance)
	if err != nil {
		return nil, err
	}
	if self, err := api.Self(ctx); err != nil {
		return nil, err
	} else if !self.IsAdmin {
		return nil, fmt.Errorf("the token is that of %s, and only a site admin's shows who is one", self.Login)
	}
	total, err := api.CountUsers(ctx)
	if err != nil {
		return nil, err
	}
	var users []forgejo.User
	if total/forgejo.PageSize < len(suspects) {
		users, err = api.UsersWhere(ctx, func(user forgejo.User) bool { return user.IsAdmin })
	} else {
		users, err = e.lookUp(ctx, api, suspects)
	}
	if err != nil {
		return nil, err
	}
	users = slices.DeleteFunc(users, func(user forgejo.User) bool { return !user.IsAdmin })
	return slices.DeleteFunc(slices.Clone(suspects), func(o *owner) bool { return !slices.ContainsFunc(users, o.is) }), nil
}

// is goes by the id where there is one, since a status can have a name that somebody else has taken since.
func (o *owner) is(user forgejo.User) bool {
	return o.id == user.ID || o.id == 0 && strings.EqualFold(o.name, user.Login)
}

func (e *examination) lookUp(ctx context.Context, api *forgejo.Client, suspects []*owner) (users []forgejo.User, _ error) {
	for i, o := range suspects {
		user, err := api.User(ctx, o.name)
		switch {
		case err == nil && o.is(user):
			users = append(users, user)
		case err != nil && !forgejo.IsNotFound(err) && !forgejo.IsRedirect(err):
			return nil, err
		case o.id != 0:
			renamed, err := api.UsersWithID(ctx, o.id)
			if err != nil {
				return nil, err
			}
			users = append(users, renamed...)
		}
		e.Progress("reading repositories' owners", i+1, len(suspects))
	}
	return users, nil
}

// SignIn returns an error unless the server answers to the instance's address, token and CA.
func SignIn(ctx context.Context, kube client.Client, instance *v1alpha1.ForgejoInstance) error {
	e := &examination{kube: kube}
	e.QPS = 1
	api, err := e.connect(ctx, instance)
	if err == nil {
		_, err = api.Self(ctx)
	}
	return err
}

// connect returns a client that only reads. It reaches the server as the instance says, but for what the Access replaces.
func (e *examination) connect(ctx context.Context, instance *v1alpha1.ForgejoInstance) (_ *forgejo.Client, err error) {
	access := e.Access
	if !access.Reaches(instance.Name) {
		access.Token, access.Transport = "", nil
		if access.URL, err = forgejo.NormalizeURL(instance.Spec.URL); err != nil {
			return nil, err
		}
	}
	if access.Token == "" {
		if access.Token, err = e.readSecret(ctx, instance.Spec.TokenSecretRef, "token"); err != nil {
			return nil, err
		}
	}
	if access.Transport == nil {
		if access.Transport, err = e.transport(ctx, instance.Spec.TLS); err != nil {
			return nil, err
		}
	}
	return &forgejo.Client{
		URL: access.URL, Transport: forgejo.ReadOnly{Base: access.Transport, Limiter: rate.NewLimiter(rate.Limit(e.QPS), 1)},
		Token:     func(context.Context, string) (string, error) { return access.Token, nil },
		UserAgent: func() string { return "forgefleet/" + version.String() + " (doctor)" },
	}, nil
}

func (e *examination) transport(ctx context.Context, spec v1alpha1.TLS) (http.RoundTripper, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: spec.InsecureSkipVerify} //nolint:gosec // The instance asks for it.
	if spec.CASecretRef != nil {
		ca, err := e.readSecret(ctx, *spec.CASecretRef, "ca.crt")
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return nil, errors.New("the Secret that its tls.caSecretRef names holds no PEM certificate")
		}
	}
	return forgejo.NewTransport(config, requestTimeout), nil
}

func (e *examination) readSecret(ctx context.Context, ref v1alpha1.SecretKeyReference, defaultKey string) (string, error) {
	var secret corev1.Secret
	if err := e.kube.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret); err != nil {
		return "", err
	}
	key := cmp.Or(ref.Key, defaultKey)
	value := strings.TrimSpace(strings.TrimPrefix(string(secret.Data[key]), "\ufeff"))
	if value == "" {
		return "", fmt.Errorf("there is nothing under %s in Secret %s/%s", key, ref.Namespace, ref.Name)
	}
	return value, nil
}
