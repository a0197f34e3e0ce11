package workload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
)

// tenants are the namespaces. Each has a lasting organization, team, user and repository, whose number is its index.
var tenants = [...]string{"red", "blue"}

var grace = &metav1.Duration{Duration: time.Second}

// signingSecret signs every webhook of its namespace.
const signingSecret = "signing"

func nameOf(role string, n int) string { return fmt.Sprint(role, "-", n) }

func named(role string, n int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: tenants[n%len(tenants)], Name: nameOf(role, n)}
}

func refer(role string, n int) *v1alpha1.Reference { return &v1alpha1.Reference{Name: nameOf(role, n)} }

func newOrganization(n int) client.Object {
	return &v1alpha1.ForgejoOrganization{ObjectMeta: named("org", n), Spec: v1alpha1.ForgejoOrganizationSpec{DeletionPolicy: v1alpha1.DeletionDelete}}
}

func newTeam(n int) client.Object {
	return &v1alpha1.ForgejoTeam{ObjectMeta: named("team", n), Spec: v1alpha1.ForgejoTeamSpec{
		DeletionPolicy: v1alpha1.DeletionDelete, OrganizationRef: *refer("org", n), Members: &[]v1alpha1.Reference{*refer("user", n%len(tenants))},
	}}
}

func newUser(n int) client.Object {
	return &v1alpha1.ForgejoUser{ObjectMeta: named("user", n), Spec: v1alpha1.ForgejoUserSpec{DeletionPolicy: v1alpha1.DeletionDelete, Email: new(emailOf(nameOf("user", n)))}}
}

func emailOf(user string) string { return user + "@example.test" }

func gpgKeyOf(user, seed string) string {
	return testenv.GPGKey{Seed: user + seed, Email: emailOf(user)}.Public()
}

func newRepository(role string, n int) *v1alpha1.ForgejoRepository {
	return &v1alpha1.ForgejoRepository{ObjectMeta: named(role, n), Spec: v1alpha1.ForgejoRepositorySpec{
		DeletionPolicy: v1alpha1.DeletionDelete, OrganizationRef: refer("org", n%len(tenants)), Topics: &[]string{},
	}}
}

func newHook(role string, n int) *v1alpha1.ForgejoWebhook {
	// Nothing here makes a release, so nothing is delivered.
	return &v1alpha1.ForgejoWebhook{ObjectMeta: named(role, n), Spec: v1alpha1.ForgejoWebhookSpec{
		URL: hookAddress + nameOf(role, n), Events: []v1alpha1.WebhookEvent{"release"},
		SecretRef: &v1alpha1.CredentialReference{CredentialSecret: v1alpha1.CredentialSecret{Name: signingSecret}},
	}}
}

const hookAddress, managedFile = "http://127.0.0.1:1/", "CODEOWNERS"

// allAreCurrent reports whether every replica knows the kinds and fields that the last release lacks.
func (l *Workload) allAreCurrent() bool { return l.world.Release == "" }

func (l *Workload) newRepositoryFamily(n int) []client.Object {
	repo, hook, tenant := newRepository("repo", n), newHook("hook", n), n%len(tenants)
	hook.Spec.RepositoryRef = &v1alpha1.RepositoryReference{Name: repo.Name}
	switch l.rand.IntN(4) {
	case 0:
		repo.Spec.OrganizationRef, repo.Spec.UserRef = nil, refer("user", tenant)
	case 1:
		repo.Spec.Collaborators = &[]v1alpha1.Collaborator{{UserRef: *refer("user", tenant), Permission: "write"}}
		repo.Spec.BranchProtections = &[]v1alpha1.BranchProtection{{RuleName: "main"}}
	case 2:
		// Commits cost the server more than all the rest.
		if n%5 == 4 {
			repo.Spec.Init = &v1alpha1.RepositoryInit{}
		}
	}
	if repo.Spec.Init != nil && l.allAreCurrent() {
		repo.Spec.Files = &[]v1alpha1.RepositoryFile{{Path: managedFile, Content: "first"}}
	}
	if l.rand.IntN(2) == 0 && l.allAreCurrent() {
		repo.Spec.Labels = &[]v1alpha1.Label{{Name: "first", Color: "d73a4a"}}
		// With no grace, whatever passes for undeclared for a moment is lost.
		repo.Spec.ExclusiveSpec = v1alpha1.ExclusiveSpec{
			Exclusive:       &[]v1alpha1.AttachedKind{"ForgejoDeployKey", "ForgejoActionsVariable"},
			ExclusivePolicy: v1alpha1.ExclusiveRemove, ExclusiveGracePeriod: &metav1.Duration{},
		}
	}
	key := &v1alpha1.ForgejoDeployKey{ObjectMeta: named("deploykey", n)}
	key.Spec.RepositoryRef, key.Spec.GracePeriod = *hook.Spec.RepositoryRef, grace
	members := []client.Object{repo, hook, key, newUnmarked(n, l.rand.IntN(3), key.Spec.RepositoryRef)}
	// The lasting repositories have bystanders, which must stay. And a variable's unanswered create holds up removals for an hour.
	if n < len(tenants) || is[*v1alpha1.ForgejoActionsVariable](members[3]) {
		repo.Spec.ExclusiveSpec = v1alpha1.ExclusiveSpec{}
	}
	if l.rand.IntN(3) == 0 && l.allAreCurrent() {
		members = append(members, &v1alpha1.ForgejoRunner{ObjectMeta: named("runner", n), Spec: v1alpha1.ForgejoRunnerSpec{RepositoryRef: hook.Spec.RepositoryRef}})
	}
	return members
}

// newUnmarked returns a resource of one of the three kinds whose objects cannot carry a marker.
func newUnmarked(n, which int, repo v1alpha1.RepositoryReference) client.Object {
	switch actions := (v1alpha1.ActionsSpec{RepositoryRef: &repo}); which {
	case 0:
		value := v1alpha1.CredentialReference{CredentialSecret: v1alpha1.CredentialSecret{Name: signingSecret}, Key: "secret"}
		return &v1alpha1.ForgejoActionsSecret{ObjectMeta: named("secret", n), Spec: v1alpha1.ForgejoActionsSecretSpec{ActionsSpec: actions, ValueSecretRef: value}}
	case 1:
		return &v1alpha1.ForgejoActionsVariable{ObjectMeta: named("variable", n), Spec: v1alpha1.ForgejoActionsVariableSpec{ActionsSpec: actions, Value: "first"}}
	default:
		// With no interval it never pushes.
		return &v1alpha1.ForgejoPushMirror{ObjectMeta: named("mirror", n), Spec: v1alpha1.ForgejoPushMirrorSpec{
			RepositoryRef: repo, RemoteAddress: hookAddress + nameOf("mirror", n), Interval: &metav1.Duration{},
		}}
	}
}

func (l *Workload) newUserFamily(n int) []client.Object {
	owner := refer("user", n)
	key := &v1alpha1.ForgejoUserKey{ObjectMeta: named("userkey", n)}
	key.Spec.UserRef, key.Spec.GracePeriod = *owner, grace
	members := []client.Object{
		newUser(n), key,
		&v1alpha1.ForgejoAccessToken{ObjectMeta: named("token", n), Spec: v1alpha1.ForgejoAccessTokenSpec{UserRef: *owner, Scopes: []v1alpha1.Scope{"read:user"}, GracePeriod: grace}},
		&v1alpha1.ForgejoOAuth2Application{ObjectMeta: named("app", n), Spec: v1alpha1.ForgejoOAuth2ApplicationSpec{UserRef: owner, RedirectURIs: []string{hookAddress}}},
	}
	if l.allAreCurrent() {
		members = append(members, &v1alpha1.ForgejoGPGKey{ObjectMeta: named("gpgkey", n), Spec: v1alpha1.ForgejoGPGKeySpec{UserRef: *owner, Key: gpgKeyOf(owner.Name, "first")}})
	}
	return members
}

func newOrganizationFamily(n int) []client.Object {
	repo, hook := newRepository("repo", n), newHook("orghook", n)
	repo.Spec.OrganizationRef, hook.Spec.OrganizationRef = refer("org", n), refer("org", n)
	return []client.Object{newOrganization(n), newTeam(n), repo, hook}
}

// mayChange is false for the resources whose fate is itself what is checked.
func mayChange(obj client.Object) bool {
	return !strings.Contains(obj.GetName(), history.Theirs) && !strings.Contains(obj.GetName(), history.Contested)
}

// A change alters a resource in a way that no other serial number does, and reports whether its kind has such a thing.
type change func(obj client.Object, serial int) bool

func edit(obj client.Object, serial int) bool {
	text := nameOf("edit", serial)
	switch obj := obj.(type) {
	case *v1alpha1.ForgejoOrganization:
		obj.Spec.Description = &text
	case *v1alpha1.ForgejoUser:
		obj.Spec.FullName = &text
	case *v1alpha1.ForgejoTeam:
		obj.Spec.Description, obj.Spec.Members = &text, &[]v1alpha1.Reference{}
		if serial%2 == 0 {
			obj.Spec.Members = &[]v1alpha1.Reference{{Name: nameOf("user", tenantOf(obj))}}
		}
	case *v1alpha1.ForgejoRepository:
		obj.Spec.Description, obj.Spec.Topics = &text, &[]string{text}
		if obj.Spec.Labels != nil {
			obj.Spec.Labels = &[]v1alpha1.Label{{Name: text, Color: "d73a4a"}}
		}
		if obj.Spec.Files != nil {
			obj.Spec.Files = &[]v1alpha1.RepositoryFile{{Path: managedFile, Content: text}}
		}
	case *v1alpha1.ForgejoGPGKey:
		obj.Spec.Key = gpgKeyOf(obj.Spec.UserRef.Name, text)
	case *v1alpha1.ForgejoWebhook:
		obj.Spec.URL = hookAddress + obj.Name + "/" + text
	case *v1alpha1.ForgejoDeployKey:
		obj.Spec.ReadOnly = new(serial%2 == 0)
	case *v1alpha1.ForgejoAccessToken:
		obj.Spec.Scopes = []v1alpha1.Scope{[]v1alpha1.Scope{"read:user", "write:user"}[serial%2]}
	case *v1alpha1.ForgejoOAuth2Application:
		obj.Spec.RedirectURIs = []string{hookAddress + text}
	case *v1alpha1.ForgejoActionsVariable:
		obj.Spec.Value = text
	case *v1alpha1.ForgejoPushMirror:
		obj.Spec.SyncOnCommit, obj.Spec.RemoteAddress = new(false), hookAddress+obj.Name+"/"+text
	default:
		return false
	}
	return true
}

func tenantOf(obj client.Object) int { return slices.Index(tenants[:], obj.GetNamespace()) }

func yetToAdopt(obj client.Object) bool {
	repo, ok := obj.(*v1alpha1.ForgejoRepository)
	return ok && repo.Spec.AdoptionPolicy == v1alpha1.AdoptIfExists && repo.Status.Origin != v1alpha1.OriginAdopted
}

func rename(obj client.Object, serial int) bool {
	if yetToAdopt(obj) {
		return false // It would rightly create a repository of the new name, and leave the other.
	}
	name := fmt.Sprint(obj.GetName(), "-v", serial)
	switch obj := obj.(type) {
	case *v1alpha1.ForgejoOrganization:
		obj.Spec.Name = v1alpha1.AccountName(name)
	case *v1alpha1.ForgejoUser:
		obj.Spec.Name = v1alpha1.AccountName(name)
	case *v1alpha1.ForgejoTeam:
		obj.Spec.Name = v1alpha1.TeamName(name)
	case *v1alpha1.ForgejoRepository:
		obj.Spec.Name = v1alpha1.RepositoryName(name)
	case *v1alpha1.ForgejoDeployKey:
		obj.Spec.Title = name
	case *v1alpha1.ForgejoUserKey:
		obj.Spec.Title = name
	case *v1alpha1.ForgejoAccessToken:
		obj.Spec.Name = name
	case *v1alpha1.ForgejoOAuth2Application:
		obj.Spec.Name = name
	case *v1alpha1.ForgejoActionsSecret:
		obj.Spec.Name = v1alpha1.ActionsName(strings.ReplaceAll(name, "-", "_"))
	case *v1alpha1.ForgejoActionsVariable:
		obj.Spec.Name = v1alpha1.ActionsName(strings.ReplaceAll(name, "-", "_"))
	default:
		return false
	}
	return true
}

func rotate(obj client.Object, serial int) bool {
	_, credential := statusOf(obj)
	return credential != nil && annotate(v1alpha1.AnnotationRotate)(obj, serial)
}

func annotate(key string) change {
	return func(obj client.Object, serial int) bool {
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{key: strconv.Itoa(serial)}))
		return true
	}
}

// statusOf returns nil for the second if the kind writes no credential.
func statusOf(obj client.Object) (*v1alpha1.ManagedStatus, *v1alpha1.CredentialStatus) {
	switch obj := obj.(type) {
	case *v1alpha1.ForgejoOrganization:
		return &obj.Status.ManagedStatus, nil
	case *v1alpha1.ForgejoTeam:
		return &obj.Status.ManagedStatus, nil
	case *v1alpha1.ForgejoRepository:
		return &obj.Status.ManagedStatus, nil
	case *v1alpha1.ForgejoWebhook:
		return &obj.Status.ManagedStatus, nil
	case *v1alpha1.ForgejoActionsSecret:
		return &obj.Status.ManagedStatus, nil
	case *v1alpha1.ForgejoActionsVariable:
		return &obj.Status.ManagedStatus, nil
	case *v1alpha1.ForgejoPushMirror:
		return &obj.Status.ManagedStatus, nil
	case *v1alpha1.ForgejoGPGKey:
		return &obj.Status.ManagedStatus, nil
	case *v1alpha1.ForgejoRunner:
		return &obj.Status.ManagedStatus, &obj.Status.CredentialStatus
	case *v1alpha1.ForgejoUser:
		return &obj.Status.ManagedStatus, &obj.Status.CredentialStatus
	case *v1alpha1.ForgejoDeployKey:
		return &obj.Status.ManagedStatus, &obj.Status.CredentialStatus
	case *v1alpha1.ForgejoUserKey:
		return &obj.Status.ManagedStatus, &obj.Status.CredentialStatus
	case *v1alpha1.ForgejoAccessToken:
		return &obj.Status.ManagedStatus, &obj.Status.CredentialStatus
	case *v1alpha1.ForgejoOAuth2Application:
		return &obj.Status.ManagedStatus, &obj.Status.CredentialStatus
	default:
		panic(fmt.Sprintf("%T stands for nothing on the server", obj))
	}
}

// reasonOf returns the reason of the Ready condition, or "" if that is about an earlier spec.
func reasonOf(obj client.Object) string {
	status, _ := statusOf(obj)
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.ObservedGeneration == obj.GetGeneration() {
		return ready.Reason
	}
	return ""
}
