package managed_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestDeletionThatKubernetesRefusesSaysSo(t *testing.T) {
	for name, refused := range map[string]func(verb string, obj client.Object) bool{
		"the finalizer": func(verb string, _ client.Object) bool { return verb == "patch" },
		"the brake":     func(verb string, _ client.Object) bool { return verb == "create" },
		"the CRD": func(_ string, obj client.Object) bool {
			_, isCRD := obj.(*metav1.PartialObjectMetadata)
			return isCRD
		},
	} {
		t.Run(name, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				org := b.AddReady("Organization", "a/acme", "deletionPolicy: Delete")
				b.Refuse = func(verb string, obj client.Object) error {
					if refused(verb, obj) {
						return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("the policy freeze denies it"))
					}
					return nil
				}
				b.Delete(org)
				b.Expect(org, v1alpha1.ReasonDeletionBlocked, "the policy freeze denies it")
				b.Refuse = nil
				if b.Settle(); !b.Gone(org) || b.Exists("/orgs/acme") {
					b.Error("the deletion did not go on")
				}
			})
		})
	}
}

func TestPolicyThatIsNotCarriedOutIsReported(t *testing.T) {
	for name, prepare := range map[string]func(*bench.Bench, client.Object){
		"force-orphan": func(b *bench.Bench, org client.Object) { b.Annotate(org, v1alpha1.AnnotationForceOrphan, "true") },
		"Observe":      func(b *bench.Bench, org client.Object) { b.Edit(org, "managementPolicy: Observe") },
		"CRD": func(b *bench.Bench, _ client.Object) {
			b.Delete(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "forgejoorganizations.forgefleet.io"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				org := b.AddReady("Organization", "a/acme", "deletionPolicy: Delete")
				b.Forget()
				prepare(b, org)
				b.Remove(org)
				b.ExpectWrites()
				b.ExpectEvent(corev1.EventTypeWarning, "Orphaned", "deletionPolicy Delete was not carried out", name)
				// A namespace that is being deleted takes no Events.
				if !strings.Contains(b.Log.String(), "Did not carry out the deletion policy") {
					b.Errorf("the log has %s", &b.Log)
				}
			})
		})
	}
}

func TestUserWhoCannotBeDeletedKeepsTheirMemberships(t *testing.T) {
	for name, obstruct := range map[string]func(*bench.Bench){
		"package": func(b *bench.Bench) { b.Check(b.Server.AddPackage("ada", "tool")) },
		"owner": func(b *bench.Bench) {
			b.ByHand(http.MethodPost, "/orgs", "username: zoo")
			owners := fmt.Sprint("/teams/", bench.Read[[]forgejo.Team](b, "/orgs/zoo/teams")[0].ID, "/members/")
			b.ByHand(http.MethodPut, owners+"ada", "")
			b.ByHand(http.MethodDelete, owners+"forge-admin", "")
		},
		"403": func(b *bench.Bench) {
			b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
				if r.String() == "DELETE /admin/users/ada" {
					return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
				}
				return serve(), nil
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				team, users := teamOf(b, "ada")
				obstruct(b)
				b.Edit(users[0], "deletionPolicy: Delete")
				b.Delete(users[0])
				b.Settle()
				if ready := b.Ready(users[0]); ready.Status != metav1.ConditionFalse || !strings.Contains(ready.Message, name) {
					b.Errorf("the user shows %s", ready.Message)
				}
				b.ExpectAccounts(members(team), "ada")
			})
		})
	}
}

func TestOrphaningLeavesAnUnfinishedImportAsItIs(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		victim(b)
		repo := b.Add("Repository", "a/site", "organizationRef: {remoteName: acme}, migrate: {cloneAddr: 'https://old.example.com/missing.git'}")
		_ = b.Reconcile(repo)
		b.ExpectWrites("POST /repos/migrate")
		b.Remove(repo)
		b.ExpectWrites()
		b.ExpectEvent(corev1.EventTypeWarning, "Orphaned", "acme/site")
	})
}

func TestDeletionThatTheServerOnlyAcknowledgesIsNotBelieved(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.RunVersion(bench.Forgejo16) // Elsewhere a runner has nothing to delete.
		all := b.Furnish(v1alpha1.DeletionDelete)
		all[1] = b.AddReady("Organization", "a/empty", "deletionPolicy: Delete")
		b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
			if r.Method == http.MethodDelete {
				return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
			}
			return serve(), nil
		}
		b.Delete(all...)
		for _, obj := range all {
			b.Expect(obj, v1alpha1.ReasonNotApplied, "still there")
		}
	})
}

func TestPromotedUserLosesTheFlagWhenItsResourceIsDeleted(t *testing.T) {
	for name, policyGone := range map[string]bool{"under a policy": false, "with no policy left": true} {
		t.Run(name, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				user := b.AddReady("User", "a/ada", "admin: false, deletionPolicy: Delete")
				if b.Promote("ada"); policyGone {
					b.Restrict()
				}
				b.Remove(user)
				if b.Exists("/users/ada") != policyGone || policyGone && bench.Read[forgejo.User](b, "/users/ada").IsAdmin {
					b.Errorf("the server got %q", b.Writes())
				}
			})
		})
	}
}

func TestMirrorOfAnArchivedRepositoryLetsItsResourceGo(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		all := b.Furnish(v1alpha1.DeletionDelete)
		b.Edit(all[3], "deletionPolicy: Archive")
		b.Remove(all[3], all[11])
		b.ExpectEvent(corev1.EventTypeWarning, "Orphaned", "push mirror", "archived")
	})
}
