package workload

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

func secretOf(obj client.Object) string {
	return obj.GetName() + "-" + strings.ToLower(reflect.TypeOf(obj).Elem().Name())
}

// checkSecrets wants a credential that works in each resource's Secret, and no Secret without a resource.
func (l *Workload) checkSecrets(ctx context.Context, resources []client.Object) error {
	var secrets corev1.SecretList
	if err := l.world.Client.List(ctx, &secrets, client.MatchingLabels{"app.kubernetes.io/managed-by": "forgefleet"}); err != nil {
		return err
	}
	left := slices.DeleteFunc(secrets.Items, func(secret corev1.Secret) bool { return secret.Namespace == testenv.Namespace })
	var problems []error
	for _, obj := range resources {
		i := slices.IndexFunc(left, func(secret corev1.Secret) bool { return secret.Name == secretOf(obj) })
		if _, credential := statusOf(obj); i >= 0 {
			if err := l.try(ctx, obj, func(key string) string { return string(left[i].Data[key]) }); err != nil {
				problems = append(problems, fmt.Errorf("the credential in Secret %s does not work: %w", secretOf(obj), err))
			}
			left = slices.Delete(left, i, i+1)
		} else if credential != nil {
			problems = append(problems, fmt.Errorf("%s has no Secret", obj.GetName()))
		}
	}
	for _, secret := range left {
		problems = append(problems, fmt.Errorf("no resource accounts for Secret %s", secret.Name))
	}
	return errors.Join(problems...)
}

func (l *Workload) try(ctx context.Context, obj client.Object, secret func(key string) string) error {
	send := func(method, path, form string, authorize func(*http.Request)) error {
		req, err := http.NewRequestWithContext(ctx, method, l.world.Gitea.URL+path, strings.NewReader(form))
		if err != nil {
			return err
		}
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		authorize(req)
		_, err = testenv.Fetch(req)
		return err
	}
	switch obj := obj.(type) {
	case *v1alpha1.ForgejoUser:
		l.world.Conceal(secret("password"))
		return send(http.MethodGet, "/api/v1/user", "", func(r *http.Request) { r.SetBasicAuth(secret("username"), secret("password")) })
	case *v1alpha1.ForgejoAccessToken:
		l.world.Conceal(secret("token"))
		return send(http.MethodGet, "/api/v1/user", "", func(r *http.Request) { r.Header.Set("Authorization", "token "+secret("token")) })
	case *v1alpha1.ForgejoOAuth2Application:
		l.world.Conceal(secret("client-secret"))
		// The server checks the secret first, and only then finds that the code is none of its own.
		err := send(http.MethodPost, "/login/oauth/access_token", "grant_type=authorization_code&code=none",
			func(r *http.Request) { r.SetBasicAuth(secret("client-id"), secret("client-secret")) })
		if strings.Contains(fmt.Sprint(err), "client is not authorized") {
			return nil
		}
		return fmt.Errorf("signing in: %w", err)
	case *v1alpha1.ForgejoRunner:
		l.world.Conceal(secret("token"))
		var current struct{ Token string }
		err := l.world.Gitea.Call(ctx, http.MethodPost, "/repos/"+ptr.Deref(obj.Status.Parent, v1alpha1.Parent{}).RemoteName+"/actions/runners/registration-token", "", &current)
		if err == nil && current.Token != secret("token") {
			return errors.New("the server has another")
		}
		return err
	case *v1alpha1.ForgejoUserKey:
		return l.findKey(ctx, "/users/"+secret("username")+"/keys", secret("ssh-privatekey"))
	default:
		if status, _ := statusOf(obj); status.Parent != nil {
			return l.findKey(ctx, "/repos/"+status.Parent.RemoteName+"/keys", secret("ssh-privatekey"))
		}
		return errors.New("its resource has no repository")
	}
}

// findKey stands in for an SSH session, which the server does not offer.
func (l *Workload) findKey(ctx context.Context, path, private string) error {
	signer, err := ssh.ParsePrivateKey([]byte(private))
	if err != nil {
		return err
	}
	keys, err := list[item](ctx, l.world.Gitea, path)
	if err == nil && !slices.ContainsFunc(keys, func(key item) bool { return key.Fingerprint == ssh.FingerprintSHA256(signer.PublicKey()) }) {
		return errors.New("the server does not list it")
	}
	return err
}
