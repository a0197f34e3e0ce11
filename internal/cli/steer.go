package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A steering is a command that sets or removes one annotation.
type steering struct {
	verb, short, long, example, done string
	annotation                       string
	// value returns nil to remove it.
	value func() *string
	kinds []string

	cluster                  cluster
	namespace, selector      string
	all, allNamespaces, wait bool
	timeout                  time.Duration
	output                   format
}

func newSteering() (commands []*cobra.Command) {
	now := func() *string { return new(time.Now().UTC().Format(time.RFC3339Nano)) }
	reconciled := slices.DeleteFunc(operator.Kinds(), func(kind string) bool {
		return kind == "ShardPool" || kind == resource.PolicyKind || kind == resource.ReportKind
	})
	for _, s := range []*steering{
		{
			verb: "pause", done: "paused", short: "Stop reconciling resources, deletion included", annotation: v1alpha1.AnnotationPaused, kinds: reconciled,
			long: "Pausing an instance pauses all its resources. Pausing a standard stops its rollout, and undoes nothing.", example: "instance/default --wait", value: func() *string { return new("true") },
		},
		{
			verb: "resume", done: "resumed", short: "End a pause", annotation: v1alpha1.AnnotationPaused, kinds: reconciled,
			long: "A resource stays paused while its instance is.", example: "instance/default", value: func() *string { return nil },
		},
		{
			verb: "resync", done: "asked to resync", short: "Reconcile resources now, ahead of background work", annotation: v1alpha1.AnnotationResync, kinds: reconciled,
			long: "This also reads their Secrets again. For an instance, it checks the server and the token.", example: "repo/website -n team-a --wait", value: now,
		},
		{
			verb: "rotate", done: "asked to rotate", short: "Issue new credentials", annotation: v1alpha1.AnnotationRotate, value: now,
			kinds: rotatableKinds(),
			long: "A former token or key works for its grace period; a former password or client secret ends at once.\n" +
				"An Actions secret or a push mirror is given the value in its Secret again. A key that the spec gives,\nand a user who has no password, are left as they are.", example: "token/ci -n team-a --wait",
		},
	} {
		commands = append(commands, s.command())
	}
	return commands
}

// resendingKinds issue no credential. A rotation sends the value in their Secret again.
var resendingKinds = []string{"ForgejoActionsSecret", "ForgejoPushMirror"}

// rotatableKinds returns those, and the kinds whose status records a credential.
func rotatableKinds() []string {
	goTypes := operator.Scheme().KnownTypes(v1alpha1.GroupVersion)
	return slices.DeleteFunc(operator.Kinds(), func(kind string) bool {
		status, _ := goTypes[kind].FieldByName("Status")
		_, issues := status.Type.FieldByName("CredentialStatus")
		return !issues && !slices.Contains(resendingKinds, kind)
	})
}

func (s *steering) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   s.verb + " (KIND/NAME... | KIND --all | KIND -l SELECTOR)",
		Short: s.short,
		Long: fmt.Sprintf("%s, through the annotation %s.\n%s\n\nWith --wait, the exit code is 2 if any resource does not end up as asked.",
			s.short, s.annotation, s.long),
		Example:           fmt.Sprintf("  forgefleet %s %s\n  forgefleet %[1]s deploykey --all -n team-a", s.verb, s.example),
		ValidArgsFunction: s.cluster.completeResource(&s.namespace, s.kinds),
		RunE:              s.run,
	}
	flags := cmd.Flags()
	s.cluster.addNamespaceFlag(cmd, &s.namespace, "the resources' namespace (default: the kubeconfig's)")
	flags.BoolVar(&s.all, "all", false, "every resource of the kind in the namespace")
	flags.StringVarP(&s.selector, "selector", "l", "", "those of the kind whose labels match, such as team=web")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "with --all or -l, in every namespace")
	flags.BoolVar(&s.wait, "wait", false, "wait until the operator has acted, and show the outcome")
	flags.DurationVar(&s.timeout, "timeout", 5*time.Minute, "how long to wait for that")
	s.cluster.addFlags(cmd)
	s.output.addFlag(cmd)
	return cmd
}

// An outcome is what became of one resource. Its JSON form is public: add to it, and change nothing.
type outcome struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Reason and Message are set after a wait.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

func (o outcome) String() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

func (o outcome) object() *metav1.PartialObjectMetadata {
	obj := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}}
	obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(o.Kind))
	return obj
}

// choose finds all the resources before any is changed, so that a mistyped name changes none.
func (s *steering) choose(ctx context.Context, kube *connection, args []string) (chosen []outcome, _ error) {
	many, namespace := s.all || s.selector != "", cmp.Or(s.namespace, kube.namespace)
	selector, err := labels.Parse(s.selector)
	switch {
	case len(args) == 0:
		return nil, fmt.Errorf("name a resource as KIND/NAME, or a kind with --all; see forgefleet %s --help", s.verb)
	case err != nil:
		return nil, fmt.Errorf("--selector: %w", err)
	case s.allNamespaces && (!many || s.namespace != ""):
		return nil, errors.New("--all-namespaces goes with --all or -l, and not with -n")
	case s.allNamespaces:
		namespace = ""
	}
	for _, arg := range args {
		t, err := parseKind(arg, s.kinds)
		switch {
		case !many:
			t, err = parseTarget(arg, s.kinds)
		case t.name != "":
			err = fmt.Errorf("--all and -l take a kind alone, not %q", arg)
		case s.verb == "rotate" && t.kind == "ForgejoUser":
			err = errors.New("that would end people's passwords at once; name each user as user/NAME")
		}
		if err != nil {
			return nil, err
		}
		one := outcome{Kind: t.kind, Namespace: t.in(namespace), Name: t.name}
		if many {
			err = operator.Each(ctx, kube, metadataList(v1alpha1.GroupVersion.WithKind(t.kind)), func(obj client.Object) error {
				chosen = append(chosen, outcome{Kind: t.kind, Namespace: obj.GetNamespace(), Name: obj.GetName()})
				return nil
			}, client.InNamespace(one.Namespace), client.MatchingLabelsSelector{Selector: selector})
		} else if chosen, err = append(chosen, one), kube.Get(ctx, client.ObjectKeyFromObject(one.object()), one.object()); apierrors.IsNotFound(err) {
			return nil, t.notFound(namespace)
		}
		if err != nil {
			return nil, kube.failed("reading "+arg, err)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("no resource matches; check the kind, -n and -l")
	}
	return chosen, nil
}

func (s *steering) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	kube, err := s.cluster.connect()
	if err != nil {
		return err
	}
	chosen, err := s.choose(ctx, kube, args)
	if err != nil {
		return err
	}
	var patch struct {
		Metadata struct {
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.Annotations = map[string]*string{s.annotation: s.value()}
	data, _ := json.Marshal(patch) // It is plain data.

	progress := newProgress(cmd.ErrOrStderr())
	defer progress.end()
	for i, o := range chosen {
		if err := kube.Patch(ctx, o.object(), client.RawPatch(types.MergePatchType, data)); client.IgnoreNotFound(err) != nil {
			return kube.failed(fmt.Sprintf("after %d of %d, annotating %s", i, len(chosen), o), err)
		}
		progress.step("annotating", i+1, len(chosen))
	}
	var verdict error
	deadline := time.Now().Add(s.timeout)
	for i := 0; s.wait && i < len(chosen); i++ {
		if err := s.await(ctx, kube, &chosen[i], deadline, func() { progress.step("waiting", i, len(chosen)) }); err != nil {
			return err
		}
		if chosen[i].Reason != map[bool]string{true: v1alpha1.ReasonPaused, false: v1alpha1.ReasonReady}[s.verb == "pause"] {
			verdict = exitFindings
		}
	}
	progress.end()
	return cmp.Or(write(cmd.OutOrStdout(), s.output, chosen, func(out *lines, all []outcome) {
		for _, o := range all {
			if o.Reason == "" {
				out.addf("%s %s", o, s.done)
			} else {
				out.addf("%s %s: %s: %s", o, s.done, o.Reason, o.Message)
			}
		}
	}), verdict)
}

// await fills in the outcome, once the operator has attempted what was asked or the deadline has passed.
func (s *steering) await(ctx context.Context, kube *connection, o *outcome, deadline time.Time, tick func()) error {
	for ; ctx.Err() == nil; time.Sleep(pollPeriod) {
		r, err := kube.resource(ctx, o.Kind, client.ObjectKeyFromObject(o.object()))
		switch tick(); {
		case apierrors.IsNotFound(err):
			o.Reason, o.Message = "Deleted", "it has been deleted meanwhile"
		case err != nil:
			return kube.failed("reading "+o.String(), err)
		case resource.IsMalformed(r):
			o.Reason, o.Message = resource.ReasonMalformed, "it is skipped until this is corrected, and the request stands: "+resource.Misfits(r)
		case !r.Edited():
			o.Reason, o.Message = r.Ready().Reason, r.Ready().Message
		case time.Now().After(deadline):
			o.Reason, o.Message = "TimedOut", "the operator has not acted yet, and the request stands; forgefleet status KIND/NAME says why"
		default:
			continue
		}
		return nil
	}
	return errors.New("interrupted; the request stands")
}

const pollPeriod = 200 * time.Millisecond
