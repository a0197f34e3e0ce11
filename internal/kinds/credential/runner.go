package credential

import (
	"context"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// Runner describes ForgejoRunners to the engine.
var Runner = managed.Kind[*v1alpha1.ForgejoRunner]{
	Kind:       resource.Kind{Name: "ForgejoRunner", Plural: "forgejorunners", Noun: "runner"},
	Disposable: true, Immutable: true, RevokedBy: v1alpha1.DeletionDelete,
	Layout: secrets.Layout{Kept: []string{secrets.KeyToken}, Others: []string{secrets.KeyURL, secrets.KeyName, secrets.KeyUUID}},
	Fields: func(obj *v1alpha1.ForgejoRunner) resource.Managed {
		return resource.Managed{
			Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy,
			Credential: &obj.Status.CredentialStatus, SecretTargets: obj.Spec.SecretTargets,
		}
	},
	Repository: func(obj *v1alpha1.ForgejoRunner) *v1alpha1.RepositoryReference { return obj.Spec.RepositoryRef },
	Declare:    declareRunner,
}

func declareRunner(obj *v1alpha1.ForgejoRunner) managed.Declaration {
	s := spec{
		issuer: runners{&obj.Status}, resource: obj, status: &obj.Status.CredentialStatus, observes: obj.Spec.ManagementPolicy == v1alpha1.Observe,
		title: obj.Spec.Name, titleField: diff.Name, rotationPeriod: obj.Spec.RotationPeriod, gracePeriod: obj.Spec.GracePeriod,
	}
	// A resource keeps its registration token when the server learns to register, or its pods would stop working.
	keepsToken := obj.Status.Credential == v1alpha1.CredentialOfRegistration
	if keepsToken {
		s.rotationPeriod = nil
	}
	d := s.declare(nil)
	d.Grants = "it gets jobs, with their code and their secrets"
	if obj.Spec.OrganizationRef != nil {
		d.Owner = reference.ToOwner(obj, obj.Spec.OrganizationRef, nil)
	} else if obj.Spec.Global {
		d.OnServer, d.Permissions = true, []policy.Item{{List: policy.GlobalRunners}}
	}
	d.Lister = func(req *managed.Request) managed.Lister {
		if instance := req.Instance(); keepsToken && !req.Copied() || instance != nil && !remote.VersionOf(instance).Has(forgejo.RunnerRegistration) {
			return &registration{req: req, obj: obj, name: s.name()}
		}
		return &client{s, req}
	}
	return d
}

// runners are those that the API registers. The marker goes into the description, so that the name stays plain.
type runners struct{ status *v1alpha1.ForgejoRunnerStatus }

func (runners) secretKey() string          { return secrets.KeyToken }
func (runners) specDigest() string         { return "" }
func (runners) isGiven(issued) bool        { return false }
func (runners) compare(*diff.Diff, issued) {}
func (r runners) describe(issued)          { r.status.Credential = v1alpha1.CredentialOfRunner }

func (runners) list(ctx context.Context, api *forgejo.Client, at *remote.Place) (all []issued, _ error) {
	listed, err := api.Runners(ctx, at.Scope)
	for _, runner := range listed {
		has := issued{id: runner.ID, title: runner.Name + " " + runner.Description, proof: runner.UUID}
		if marker.PlainTitle(has.title) != runner.Name {
			has.title = runner.Name
		}
		all = append(all, has)
	}
	return all, explainActionsOff(at, err)
}

func explainActionsOff(at *remote.Place, err error) error {
	if problem.IsAbsent(err) && at.ActionsOff {
		return remote.ActionsOff(at)
	}
	return err
}

func (runners) issue(ctx context.Context, req *managed.Request, at *remote.Place, title string, _ *issued) (issued, string, error) {
	name := marker.PlainTitle(title)
	runner := forgejo.NewRunner{Name: name, Description: strings.TrimPrefix(title, name+" ")}
	made, err := managed.Send(ctx, req, managed.Change{Into: at, Fields: diff.Sets(diff.Name, name, "")}, forgejo.RegisterRunner(at.Scope, runner))
	if err == nil && (made.UUID == "" || made.Token == "") {
		req.ExpectDuplicates()
		err = problem.Transient(v1alpha1.ReasonInstanceUnreachable, "the server's reply lacks the runner's token; check what stands between it and the operator")
	}
	return issued{id: made.ID, title: title, proof: made.UUID}, made.Token, err
}

func (runners) revoke(at *remote.Place, id int64) forgejo.PlainWrite {
	return forgejo.DeleteRunner(at.Scope, id)
}

// contentOf ties the token to the uuid, since the server shows nothing of it. It is random and long, so its digest gives nothing away.
func (runners) contentOf(req *managed.Request, _ *remote.Place, has issued, token string) secrets.Content {
	return secrets.Content{
		Data:  map[string]string{secrets.KeyURL: req.API().URL, secrets.KeyName: has.plainTitle(), secrets.KeyUUID: has.proof, secrets.KeyToken: token},
		Issue: digest.Of(has.proof, token),
	}
}
