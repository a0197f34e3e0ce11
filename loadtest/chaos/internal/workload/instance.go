package workload

import (
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
)

// The instance's settings. Resyncs alone ask for more than their part of the budget.
const (
	QPS              = 50
	Burst            = 10
	ResyncPeriod     = 3 * time.Second
	migrationTimeout = 15 * time.Second
)

func (l *Workload) install(ctx context.Context) error {
	token, err := l.issueToken(ctx)
	if err != nil {
		return err
	}
	instance := &v1alpha1.ForgejoInstance{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: v1alpha1.ForgejoInstanceSpec{
		MaxDeletionsPerHour: new(int32(0)),
		Tenancy:             v1alpha1.TenancyOpen, ResyncPeriod: &metav1.Duration{Duration: ResyncPeriod},
		RateLimit:  v1alpha1.RateLimit{QPS: QPS, Burst: Burst, ResyncPercent: 60},
		Migrations: v1alpha1.MigrationLimits{Timeout: &metav1.Duration{Duration: migrationTimeout}},
	}}
	pointAt(history.Server)(&instance.Spec)
	l.world.With(func(h *history.History) { h.MigrationTimeout = migrationTimeout })

	objects := []client.Object{adminSecret(history.Server, l.world.Gitea, token), instance}
	for _, tenant := range tenants {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tenant}}, l.newSigningSecret(tenant))
	}
	for _, obj := range objects {
		if err := l.apply(ctx, obj); err != nil {
			return err
		}
	}
	return nil
}

// adminSecret is named after the server's host.
func adminSecret(host string, server *testenv.Gitea, token string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: testenv.Namespace, Name: host},
		StringData: map[string]string{"token": token, "username": server.Admin, "password": server.Password},
	}
}

func pointAt(host string) func(*v1alpha1.ForgejoInstanceSpec) {
	return func(spec *v1alpha1.ForgejoInstanceSpec) {
		spec.URL, spec.TokenSecretRef = "http://"+host, v1alpha1.SecretKeyReference{Namespace: testenv.Namespace, Name: host}
		spec.BasicAuthSecretRef = &v1alpha1.SecretReference{Namespace: testenv.Namespace, Name: v1alpha1.SecretName(host)}
	}
}

// Configure changes the instance.
func (l *Workload) Configure(ctx context.Context, alter func(*v1alpha1.ForgejoInstanceSpec)) error {
	return world.Persist(ctx, func() error {
		instance := &v1alpha1.ForgejoInstance{}
		if err := l.world.Client.Get(ctx, client.ObjectKey{Name: "default"}, instance); err != nil {
			return err
		}
		alter(&instance.Spec)
		return l.world.Client.Update(ctx, instance)
	})
}

// changeSettings edits the instance, or makes or deletes a policy that denies nothing which anybody wants.
func (l *Workload) changeSettings(ctx context.Context) error {
	policy := &v1alpha1.ForgejoNamespacePolicy{ObjectMeta: metav1.ObjectMeta{Name: "policy"}}
	policy.Spec.Rules = []v1alpha1.PolicyRule{{
		Effect: "Deny", Namespaces: v1alpha1.NamespaceSelection{Names: []v1alpha1.NamespacePattern{"*"}}, Organizations: []v1alpha1.NamePattern{"forbidden"},
	}}
	switch l.rand.IntN(3) {
	case 0:
		l.note("create", policy.Name)
		return l.apply(ctx, policy)
	case 1:
		return l.remove(ctx, policy)
	default:
		l.note("edit", "the instance")
		return l.Configure(ctx, func(spec *v1alpha1.ForgejoInstanceSpec) { spec.RateLimit.MaxInFlight = 12 - spec.RateLimit.MaxInFlight })
	}
}

// issueToken gives the instance one of its own. The workload has another.
func (l *Workload) issueToken(ctx context.Context) (token string, err error) {
	if token, l.tokenApplication, err = l.world.Gitea.QuickToken(ctx); err == nil {
		l.world.Conceal(token)
	}
	return token, err
}

// RevokeToken deletes the instance's token, calls meanwhile, and stores a new one. The server must be up.
func (l *Workload) RevokeToken(ctx context.Context, meanwhile func()) error {
	if err := l.world.Gitea.Call(ctx, http.MethodDelete, fmt.Sprint("/user/applications/oauth2/", l.tokenApplication), "", nil); err != nil {
		return err
	}
	meanwhile()
	token, err := l.issueToken(ctx)
	if err != nil {
		return err
	}
	return world.Persist(ctx, func() error { return l.world.Client.Update(ctx, adminSecret(history.Server, l.world.Gitea, token)) })
}
