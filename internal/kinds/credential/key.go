package credential

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/crypto/ssh"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// UserKey describes ForgejoUserKeys to the engine.
var UserKey = managed.Kind[*v1alpha1.ForgejoUserKey]{
	Kind:       resource.Kind{Name: "ForgejoUserKey", Plural: "forgejouserkeys", Noun: "key"},
	Disposable: true, Immutable: true, RevokedBy: v1alpha1.DeletionDelete, FromInstance: knownHosts,
	Layout: secrets.Layout{Kept: []string{secrets.KeyPrivateKey}, Others: []string{secrets.KeyPublicKey, secrets.KeyURL, secrets.KeyUsername}},
	Fields: func(obj *v1alpha1.ForgejoUserKey) resource.Managed { return keyFields(&obj.Spec.KeySpec, &obj.Status) },
	Declare: func(obj *v1alpha1.ForgejoUserKey) managed.Declaration {
		return keys{&obj.Spec.KeySpec, &obj.Status, nil}.declare(obj, reference.ToOwner(obj, nil, &obj.Spec.UserRef))
	},
}

// DeployKey describes ForgejoDeployKeys to the engine.
var DeployKey = managed.Kind[*v1alpha1.ForgejoDeployKey]{
	Kind:       resource.Kind{Name: "ForgejoDeployKey", Plural: "forgejodeploykeys", Noun: "deploy key"},
	Disposable: true, Immutable: true, RevokedBy: v1alpha1.DeletionDelete, FromInstance: knownHosts,
	Layout: secrets.Layout{Kept: []string{secrets.KeyPrivateKey}, Others: []string{secrets.KeyPublicKey, secrets.KeyURL}},
	Fields: func(obj *v1alpha1.ForgejoDeployKey) resource.Managed {
		return keyFields(&obj.Spec.KeySpec, &obj.Status)
	},
	Repository: func(obj *v1alpha1.ForgejoDeployKey) *v1alpha1.RepositoryReference { return &obj.Spec.RepositoryRef },
	Declare: func(obj *v1alpha1.ForgejoDeployKey) managed.Declaration {
		return keys{&obj.Spec.KeySpec, &obj.Status, obj.Spec.ReadOnly}.declare(obj, nil)
	},
}

func keyFields(spec *v1alpha1.KeySpec, status *v1alpha1.KeyStatus) resource.Managed {
	return resource.Managed{
		Spec: &spec.ManagedSpec, Status: &status.ManagedStatus, DeletionPolicy: spec.DeletionPolicy,
		Credential: &status.CredentialStatus, SecretTargets: spec.SecretTargets,
	}
}

// keys are a user's or a repository's, by the place that they are in.
type keys struct {
	spec     *v1alpha1.KeySpec
	status   *v1alpha1.KeyStatus
	readOnly *bool
}

func (k keys) declare(obj metav1.Object, owner *reference.Reference) managed.Declaration {
	d := spec{
		issuer: k, resource: obj, status: &k.status.CredentialStatus, observes: k.spec.ManagementPolicy == v1alpha1.Observe,
		title: k.spec.Title, titleField: "title", rotationPeriod: k.spec.RotationPeriod, gracePeriod: k.spec.GracePeriod,
	}.declare(owner)
	switch {
	case owner != nil:
		d.Grants = "it acts as the user"
	case ptr.Deref(k.readOnly, true):
		d.Grants = "it can read the repository"
	default:
		d.Grants = "it can push to the repository"
	}
	return d
}

func issuedKey(key forgejo.Key) issued {
	return issued{id: key.ID, createdAt: key.CreatedAt, title: key.Title, proof: key.Fingerprint, readOnly: key.ReadOnly}
}

func (k keys) secretKey() string {
	if k.spec.Key != "" {
		return ""
	}
	return secrets.KeyPrivateKey
}

func (k keys) givenKey() string { return strings.TrimSpace(strings.TrimPrefix(k.spec.Key, "\ufeff")) }

// givenFingerprint returns "" if the spec has no key that can be read.
func (k keys) givenFingerprint() string {
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(k.givenKey()))
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(public)
}

func (k keys) specDigest() string      { return digest.Of(k.givenFingerprint(), k.readOnly) }
func (k keys) isGiven(has issued) bool { return has.proof != "" && has.proof == k.givenFingerprint() }
func (k keys) describe(has issued)     { k.status.Fingerprint = digest.Shorten(has.proof) }

func (k keys) compare(d *diff.Diff, has issued) {
	diff.Value(d, k.spec.Key != "" && !k.isGiven(has), "key", k.givenFingerprint(), has.proof)
	diff.Field(d, "readOnly", k.readOnly, has.readOnly)
	d.Flag(diff.WidensAccess, "key")
	d.WidensIf(has.readOnly, "readOnly")
}

func (keys) list(ctx context.Context, api *forgejo.Client, at *remote.Place) (all []issued, err error) {
	var listed []forgejo.Key
	if at.Scope.IsRepository() {
		listed, err = api.DeployKeys(ctx, at.Scope.Owner, at.Scope.Repository)
	} else {
		listed, err = api.UserKeys(ctx, at.Scope.Owner)
	}
	for _, key := range listed {
		all = append(all, issuedKey(key))
	}
	return all, err
}

func (k keys) issue(ctx context.Context, req *managed.Request, at *remote.Place, title string, predecessor *issued) (_ issued, private string, err error) {
	public := k.givenKey()
	if public == "" {
		if private, err = secrets.NewPrivateKey(); err != nil {
			return issued{}, "", err
		}
		public, _ = publicHalf(private)
	} else if k.givenFingerprint() == "" {
		return issued{}, "", problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.key is not an SSH public key; copy the whole line of the .pub file")
	}

	key := forgejo.NewKey{Title: title, Key: strings.Join(strings.Fields(public), " ")}
	change, write := managed.Change{Into: at, Fields: diff.Sets("key", key.Key, "")}, forgejo.CreateUserKey(at.Scope.Owner, key)
	if at.Scope.IsRepository() {
		key.ReadOnly = ptr.Deref(k.readOnly, predecessor == nil || predecessor.readOnly)
		change.Fields = append(change.Fields, diff.Sets("readOnly", key.ReadOnly, false)...)
		write = forgejo.CreateDeployKey(at.Scope.Owner, at.Scope.Repository, key)
	}
	has, err := managed.Send(ctx, req, change, write)
	return issuedKey(has), private, err
}

func (keys) revoke(at *remote.Place, id int64) forgejo.PlainWrite {
	if at.Scope.IsRepository() {
		return forgejo.DeleteDeployKey(at.Scope.Owner, at.Scope.Repository, id)
	}
	return forgejo.DeleteUserKey(at.Scope.Owner, id)
}

func (keys) contentOf(req *managed.Request, at *remote.Place, has issued, private string) (content secrets.Content) {
	public, fingerprint := publicHalf(private)
	if public == "" || fingerprint != has.proof {
		return content
	}
	content.Data = map[string]string{secrets.KeyURL: cmp.Or(at.SSHURL, req.API().URL), secrets.KeyPrivateKey: private, secrets.KeyPublicKey: public}
	if !at.Scope.IsRepository() {
		content.Data[secrets.KeyUsername] = at.RemoteName
	}
	if hosts := knownHosts(req.Instance()); hosts != "" {
		content.Optional = map[string]string{secrets.KeyKnownHosts: hosts + "\n"}
	}
	return content
}

func knownHosts(instance *v1alpha1.ForgejoInstance) string {
	return strings.TrimSpace(strings.ReplaceAll(instance.Spec.SSHKnownHosts, "\r\n", "\n"))
}

// publicHalf returns nothing for a text that is no private key.
func publicHalf(private string) (public, fingerprint string) {
	signer, err := ssh.ParsePrivateKey([]byte(private))
	if err != nil {
		return "", ""
	}
	return string(ssh.MarshalAuthorizedKey(signer.PublicKey())), ssh.FingerprintSHA256(signer.PublicKey())
}
