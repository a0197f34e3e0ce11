package credential

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// AccessToken describes ForgejoAccessTokens to the engine.
var AccessToken = managed.Kind[*v1alpha1.ForgejoAccessToken]{
	Kind:       resource.Kind{Name: "ForgejoAccessToken", Plural: "forgejoaccesstokens", Noun: "token"},
	Disposable: true, Immutable: true, RevokedBy: v1alpha1.DeletionDelete,
	Layout: secrets.Layout{Kept: []string{secrets.KeyToken}, Others: []string{secrets.KeyURL, secrets.KeyUsername}},
	Fields: func(obj *v1alpha1.ForgejoAccessToken) resource.Managed {
		return resource.Managed{
			Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy,
			Credential: &obj.Status.CredentialStatus, SecretTargets: obj.Spec.SecretTargets,
		}
	},
	Declare: func(obj *v1alpha1.ForgejoAccessToken) managed.Declaration {
		d := spec{
			issuer: tokens{obj.Spec.Scopes, obj.Spec.Repositories}, resource: obj, status: &obj.Status.CredentialStatus, observes: obj.Spec.ManagementPolicy == v1alpha1.Observe,
			title: obj.Spec.Name, titleField: diff.Name, rotationPeriod: obj.Spec.RotationPeriod, gracePeriod: obj.Spec.GracePeriod,
		}.declare(reference.ToOwner(obj, nil, &obj.Spec.UserRef))
		d.Grants = "it acts as the user"
		for _, scope := range obj.Spec.Scopes {
			d.Permissions = append(d.Permissions, policy.Item{List: policy.TokenScopes, Name: string(scope)})
		}
		return d
	},
}

type tokens struct {
	scopes       []v1alpha1.Scope
	repositories []string
}

func issuedToken(token forgejo.Token) issued {
	has := issued{id: token.ID, title: token.Name, proof: token.LastEight, scopes: forgejo.ExpandScopes(token.Scopes)}
	for _, repo := range token.Repositories {
		has.repositories = append(has.repositories, repo.Owner+"/"+repo.Name)
	}
	return has
}

func (t tokens) expanded() []string { return forgejo.ExpandScopes(diff.Strings(t.scopes)) }
func (t tokens) specDigest() string {
	return strings.Join(append(t.expanded(), diff.LowerSet(t.repositories)...), ",")
}
func (tokens) secretKey() string   { return secrets.KeyToken }
func (tokens) isGiven(issued) bool { return false }
func (tokens) describe(issued)     {}

func (t tokens) compare(d *diff.Diff, has issued) {
	diff.Value(d, !slices.Equal(t.expanded(), has.scopes), "scopes", t.expanded(), has.scopes)
	d.WidensIf(!diff.Includes(has.scopes, t.expanded()) || slices.Contains(has.scopes, forgejo.PublicOnly) && !slices.Contains(t.expanded(), forgejo.PublicOnly), "scopes")
	if t.repositories != nil {
		diff.Value(d, !diff.SameNames(t.repositories, has.repositories), "repositories", diff.LowerSet(t.repositories), diff.LowerSet(has.repositories))
		d.WidensIf(has.repositories != nil && !diff.Includes(has.repositories, t.repositories), "repositories")
	}
}

// limit returns the repositories of a new token. A rotation keeps a limit that the spec does not mention.
func (t tokens) limit(predecessor *issued) []string {
	if t.repositories == nil && predecessor != nil {
		return predecessor.repositories
	}
	return t.repositories
}

func (tokens) list(ctx context.Context, api *forgejo.Client, user *remote.Place) (all []issued, _ error) {
	listed, err := api.Tokens(ctx, user.RemoteName)
	for _, token := range listed {
		all = append(all, issuedToken(token))
	}
	return all, err
}

func (t tokens) issue(ctx context.Context, req *managed.Request, user *remote.Place, title string, predecessor *issued) (issued, string, error) {
	change, request := managed.Change{Into: user, Fields: diff.Sets("scopes", t.scopes, nil)}, forgejo.NewToken{Name: title, Scopes: diff.Strings(t.scopes)}
	limit := t.limit(predecessor)
	if limit != nil {
		if err := remote.Require(req.Instance(), forgejo.TokenRepositories, "spec.repositories"); err != nil {
			return issued{}, "", err
		}
		change.Fields = append(change.Fields, diff.Sets("repositories", limit, nil)...)
	}
	for _, fullName := range limit {
		owner, name, _ := strings.Cut(fullName, "/")
		request.Repositories = append(request.Repositories, forgejo.TokenRepository{Owner: owner, Name: name})
	}
	token, err := managed.Send(ctx, req, change, forgejo.CreateToken(user.RemoteName, request))
	if has := issuedToken(token); err == nil && !diff.SameNames(limit, has.repositories) {
		// It reaches no Secret, and goes as a duplicate if this fails.
		req.ExpectDuplicates()
		unlimited := &object{client: &client{spec{issuer: t}, req}, at: user, has: has}
		return has, "", cmp.Or(unlimited.Delete(ctx), error(problem.Stalled(v1alpha1.ReasonNotApplied,
			"the server did not limit the new token to spec.repositories, so it was revoked; check the server's version, and what stands between it and the operator")))
	}
	if err == nil && (token.LastEight == "" || !strings.HasSuffix(token.Value, token.LastEight)) {
		req.ExpectDuplicates()
		err = problem.Transient(v1alpha1.ReasonInstanceUnreachable, "the server's reply lacks the new token; check what stands between it and the operator")
	}
	return issuedToken(token), token.Value, err
}

func (tokens) revoke(user *remote.Place, id int64) forgejo.PlainWrite {
	return forgejo.DeleteToken(user.RemoteName, id)
}

func (tokens) contentOf(req *managed.Request, user *remote.Place, has issued, value string) secrets.Content {
	if has.proof == "" || !strings.HasSuffix(value, has.proof) {
		return secrets.Content{}
	}
	return secrets.Content{Data: map[string]string{secrets.KeyURL: req.API().URL, secrets.KeyUsername: user.RemoteName, secrets.KeyToken: value}}
}
