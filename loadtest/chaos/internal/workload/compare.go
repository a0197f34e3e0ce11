package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
)

// Settle waits until the server is as the resources say, and reports whether it came to be. If not, the history has the differences.
func (l *Workload) Settle(ctx context.Context, patience time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	var last error
	if testenv.Await(ctx, patience, func() error {
		if last = l.checkResources(ctx); last == nil {
			last = l.checkServer(ctx)
		}
		return last
	}) == nil {
		return true
	}
	if ctx.Err() == nil {
		differences := slices.Collect(strings.SplitSeq(errors.Join(last, l.checkServer(ctx)).Error(), "\n"))
		slices.Sort(differences)
		l.world.With(func(h *history.History) { h.Differences = append(h.Differences, slices.Compact(differences)...) })
	}
	return false
}

func (l *Workload) resources(ctx context.Context) (all []client.Object, _ error) {
	for _, list := range []client.ObjectList{
		&v1alpha1.ForgejoOrganizationList{}, &v1alpha1.ForgejoUserList{}, &v1alpha1.ForgejoTeamList{}, &v1alpha1.ForgejoRepositoryList{},
		&v1alpha1.ForgejoWebhookList{}, &v1alpha1.ForgejoDeployKeyList{}, &v1alpha1.ForgejoUserKeyList{},
		&v1alpha1.ForgejoAccessTokenList{}, &v1alpha1.ForgejoOAuth2ApplicationList{},
		&v1alpha1.ForgejoActionsSecretList{}, &v1alpha1.ForgejoActionsVariableList{}, &v1alpha1.ForgejoPushMirrorList{},
		&v1alpha1.ForgejoGPGKeyList{}, &v1alpha1.ForgejoRunnerList{},
	} {
		err := l.world.Client.List(ctx, list)
		if err := cmp.Or(err, meta.EachListItem(list, func(obj runtime.Object) error {
			all = append(all, obj.(client.Object))
			return nil
		})); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func describe(obj client.Object) string {
	status, _ := statusOf(obj)
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return fmt.Sprintf("generation %d of %d shows %s: %s", ready.ObservedGeneration, obj.GetGeneration(), ready.Reason, ready.Message)
	}
	return "it has no status"
}

// checkResources says which have work left, or have lost the object that they had.
func (l *Workload) checkResources(ctx context.Context) error {
	all, err := l.resources(ctx)
	problems, managers := []error{err}, map[string]int{}
	for _, obj := range all {
		name, reason := obj.GetName(), reasonOf(obj)
		status, credential := statusOf(obj)
		complain := func(format string, args ...any) { problems = append(problems, fmt.Errorf(name+" "+format, args...)) }
		switch first := l.ids[obj.GetUID()]; {
		case strings.Contains(name, history.Contested) && reason == v1alpha1.ReasonReady:
			managers[status.RemoteName]++
		case !mayChange(obj) && reason == v1alpha1.ReasonAlreadyExists:
		case obj.GetDeletionTimestamp() != nil:
			complain("is not deleted: %s", describe(obj))
		case reason != v1alpha1.ReasonReady || !mayChange(obj):
			complain("is not as it should be: %s", describe(obj))
		case len(status.Superseded) > 0:
			complain("still has a predecessor")
		case len(obj.GetFinalizers()) == 0 || len(obj.GetLabels()) == 0:
			complain("lacks its finalizer or its label")
		case !asked(obj, v1alpha1.AnnotationResync, string(status.ObservedAnnotations["resync"])), credential != nil && !asked(obj, v1alpha1.AnnotationRotate, credential.UsedRotation):
			complain("has not done what its annotations ask")
		case first != 0 && first != status.ID && !isReplaceable(obj):
			complain("had the object %d, and has %d", first, status.ID)
		}
	}
	for name, n := range managers {
		if n > 1 {
			problems = append(problems, fmt.Errorf("%d resources manage %s", n, name))
		}
	}
	return errors.Join(problems...)
}

func asked(obj client.Object, annotation, done string) bool {
	return cmp.Or(obj.GetAnnotations()[annotation], done) == done
}

func isReplaceable(obj client.Object) bool {
	return is[*v1alpha1.ForgejoWebhook](obj) || is[*v1alpha1.ForgejoAccessToken](obj) || is[*v1alpha1.ForgejoUserKey](obj) || is[*v1alpha1.ForgejoDeployKey](obj) ||
		is[*v1alpha1.ForgejoActionsSecret](obj) || is[*v1alpha1.ForgejoActionsVariable](obj) || is[*v1alpha1.ForgejoPushMirror](obj) || is[*v1alpha1.ForgejoGPGKey](obj)
}

// checkServer wants exactly one object for each resource, the bystanders as they were, and nothing else.
func (l *Workload) checkServer(ctx context.Context) error {
	all, errResources := l.resources(ctx)
	facts, errServer := inventory(ctx, l.world.Gitea)
	if err := cmp.Or(errResources, errServer); err != nil {
		return err
	}
	want := slices.Clone(l.theirs)
	for _, obj := range all {
		// On Gitea a runner has only its Secret.
		if obj.GetDeletionTimestamp() == nil && !is[*v1alpha1.ForgejoRunner](obj) && (mayChange(obj) || reasonOf(obj) == v1alpha1.ReasonReady) {
			want = append(want, wanted(obj))
		}
	}
	subjects := slices.Clone(l.orphans)
	for _, name := range l.contested {
		subjects = append(subjects, subjectOf(fact("repository", "org-0", name)))
	}

	problems := []error{l.checkSecrets(ctx, all)}
	for _, fact := range facts {
		if i := slices.Index(want, fact); i >= 0 {
			want = slices.Delete(want, i, i+1)
		} else if i := slices.Index(subjects, subjectOf(fact)); i >= 0 {
			subjects = slices.Delete(subjects, i, i+1)
		} else {
			problems = append(problems, fmt.Errorf("no resource accounts for the server's %s", fact))
		}
	}
	for _, fact := range slices.Concat(want, subjects) {
		problems = append(problems, fmt.Errorf("the server lacks %s", fact))
	}
	return errors.Join(problems...)
}

// wanted returns the fact that a resource asks for.
func wanted(obj client.Object) string {
	name := func(inSpec string) string { return cmp.Or(inSpec, obj.GetName()) }
	text := func(inSpec *string) string { return ptr.Deref(inSpec, "") }
	switch obj := obj.(type) {
	case *v1alpha1.ForgejoOrganization:
		return fact("organization", "", name(string(obj.Spec.Name)), text(obj.Spec.Description))
	case *v1alpha1.ForgejoUser:
		return fact("user", "", name(string(obj.Spec.Name)), text(obj.Spec.FullName))
	case *v1alpha1.ForgejoTeam:
		members := each(obj.Spec.Members, func(member v1alpha1.Reference) string { return member.Name })
		return fact("team", obj.Spec.OrganizationRef.Name, name(string(obj.Spec.Name)), text(obj.Spec.Description), members)
	case *v1alpha1.ForgejoRepository:
		spec := obj.Spec
		return fact("repository", cmp.Or(spec.OrganizationRef, spec.UserRef).Name, name(string(spec.Name)), text(spec.Description), *spec.Topics,
			spec.Init != nil || spec.Migrate != nil, each(spec.Collaborators, func(c v1alpha1.Collaborator) string { return c.UserRef.Name }),
			each(spec.BranchProtections, func(p v1alpha1.BranchProtection) string { return string(p.RuleName) }),
			each(spec.Labels, func(label v1alpha1.Label) string { return label.Name }), each(spec.Files, func(file v1alpha1.RepositoryFile) string { return file.Content }))
	case *v1alpha1.ForgejoGPGKey:
		keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(obj.Spec.Key))
		utilruntime.Must(err) // The workload has made it.
		return fact("GPG key", obj.Spec.UserRef.Name, keys[0].PrimaryKey.KeyIdString())
	case *v1alpha1.ForgejoWebhook:
		owner := cmp.Or(ptr.Deref(obj.Spec.RepositoryRef, v1alpha1.RepositoryReference{}).Name, ptr.Deref(obj.Spec.OrganizationRef, v1alpha1.Reference{}).Name)
		return fact("webhook", owner, strings.TrimPrefix(obj.Spec.URL, hookAddress), true)
	case *v1alpha1.ForgejoDeployKey:
		return fact("key", obj.Spec.RepositoryRef.Name, name(obj.Spec.Title), ptr.Deref(obj.Spec.ReadOnly, true))
	case *v1alpha1.ForgejoUserKey:
		return fact("key", obj.Spec.UserRef.Name, name(obj.Spec.Title))
	case *v1alpha1.ForgejoAccessToken:
		return fact("token", obj.Spec.UserRef.Name, name(obj.Spec.Name), obj.Spec.Scopes)
	case *v1alpha1.ForgejoOAuth2Application:
		return fact("application", obj.Spec.UserRef.Name, name(obj.Spec.Name), obj.Spec.RedirectURIs)
	case *v1alpha1.ForgejoActionsSecret:
		return fact("secret", obj.Spec.RepositoryRef.Name, dashed(name(string(obj.Spec.Name))))
	case *v1alpha1.ForgejoActionsVariable:
		return fact("variable", obj.Spec.RepositoryRef.Name, dashed(name(string(obj.Spec.Name))), obj.Spec.Value)
	case *v1alpha1.ForgejoPushMirror:
		return fact("mirror", obj.Spec.RepositoryRef.Name, strings.TrimPrefix(obj.Spec.RemoteAddress, hookAddress))
	default:
		panic(fmt.Sprintf("%T stands for nothing on the server", obj))
	}
}

func each[T any](items *[]T, name func(T) string) (names []string) {
	for _, item := range ptr.Deref(items, nil) {
		names = append(names, name(item))
	}
	return names
}
