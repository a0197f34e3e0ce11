package managed

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/secrets"
	"github.com/forgefleet/forgefleet/internal/secretstore"
)

// A Request is one reconcile, as a kind sees it. It also has the fields and methods of [resource.Managed].
type Request struct {
	*guard
	secrets  secretstore.Store
	parents  parents
	siblings siblings
	// ids has what the server answered for the users and teams that lists name, by kind and name. It is 0 for one that the server lacks.
	ids map[string]int64
	// barred are the users among those who cannot sign in.
	barred []string
	// shared is nil unless the reconcile is a resync that goes by shared readings.
	shared *sharedReads
	// writes counts those that the kind has asked for.
	writes int
	// conflicts are the violations that the latest comparison found in the specs.
	conflicts []v1alpha1.StandardViolation
}

func newRequest(v *view) *Request {
	g := &guard{attempt: newAttempt(v)}
	r := &Request{guard: g, parents: parents{guard: g}, ids: map[string]int64{}}
	r.secrets = v.secretStore()
	r.secrets.StoreStatus, r.secrets.WakeReaders = g.writer.Store, g.wakeReaders
	return r
}

func (v *view) secretStore() secretstore.Store {
	return secretstore.Store{Kube: v.engine.kube, Kind: v.kind.Name, Layout: v.kind.layout, Resource: v.Managed}
}

// Writes returns a number that grows with each write. What was read under the same number need not be read again.
func (r *Request) Writes() int { return r.writes }

// Secrets returns those that the resource writes.
func (r *Request) Secrets() *secretstore.Store { return &r.secrets }

// ReadSecret returns a Secret in the resource's namespace that is labelled for the operator.
func (r *Request) ReadSecret(ctx context.Context, secret v1alpha1.CredentialSecret) (*secrets.Source, error) {
	key := client.ObjectKey{Namespace: r.namespace(), Name: string(secret.Name)}
	read := func() (*secrets.Source, error) {
		return secrets.ReadLabelled(ctx, r.engine.kube, key, r.engine.layoutOf)
	}
	if r.shared == nil {
		return read()
	}
	if source := r.shared.sources[key]; source != nil {
		return source, nil
	}
	source, misled, err := r.engine.readings.Read(ctx, key, secrets.Reader{Kind: r.kind.Name, Name: r.Object.GetName()}, r.shared.period, read)
	for _, other := range misled {
		r.engine.kindNamed(other.Kind).cache.Wake(client.ObjectKey{Namespace: key.Namespace, Name: other.Name})
	}
	r.shared.sources[key] = source
	return source, err
}

func (e *Engine) layoutOf(kindName string) secrets.Layout {
	if writer := e.kindNamed(kindName); writer != nil {
		return writer.layout
	}
	return secrets.Layout{}
}

// Send carries a write out through the guard, and returns the reply.
func Send[Out any](ctx context.Context, r *Request, c Change, write forgejo.Write[Out]) (out Out, _ error) {
	if write.Effect == forgejo.Creates && r.declared.livesInParent() && c.Into != nil {
		var err error
		if c.afterID, err = r.siblings.newestID(ctx, c.Into); err != nil {
			return out, err
		}
	}
	r.siblings.forget()
	r.writes++
	cleared, err := r.clear(ctx, c, write.Effect, write.Target)
	if err != nil {
		return out, err
	}
	out, err = write.Send(cleared.Attach(ctx), r.api)
	r.noteOutcome(c, write.Effect, cleared, err)
	return out, err
}

// Write is [Send] for a write to an object that exists, whose reply says nothing. It reads a deletion back.
func (r *Request) Write(ctx context.Context, object Object, fields diff.Diff, write forgejo.PlainWrite) error {
	if _, err := Send(ctx, r, Change{Object: object, Fields: fields}, write); err != nil || write.Effect != forgejo.Deletes {
		return err
	}
	if err := r.checkExists(ctx, object); !problem.NameIsFree(err) {
		return cmp.Or(err, error(problem.Stalled(v1alpha1.ReasonNotApplied, "the server accepted the deletion of %s %s, which is still there; "+
			"check what stands between it and the operator", r.kind.Noun, object.Identity().Name)))
	}
	return nil
}

func (r *Request) checkExists(ctx context.Context, object Object) error {
	if standalone, ok := object.(Standalone); ok {
		return standalone.CheckExists(ctx)
	}
	id := object.Identity()
	_, err := r.siblings.first(ctx, id.Place, hasID(id.ID))
	return err
}
