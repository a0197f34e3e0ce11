package importer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/attached"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/policy"
)

// A parent is an account or a repository, as the resources of what lives in it name it.
type parent struct {
	name string
	id   int64
	// resource starts the names of those resources.
	resource string
	// One of these is set.
	organization, user *v1alpha1.Reference
	repository         *v1alpha1.RepositoryReference
}

func (in parent) key() parentKey { return parentKey{in.repository != nil, in.id} }

func (in parent) numbered(kind v1alpha1.AttachedKind, name string, id int64) object {
	return object{kind: string(kind), name: name, id: id, parent: in.key()}
}

// named is for the kinds that have no id.
func (in parent) named(kind v1alpha1.AttachedKind, noun, name string) object {
	return object{kind: string(kind), name: noun + " " + in.name + "/" + name, parent: in.key(), position: strings.ToUpper(name)}
}

func (h *home) addAttached(in parent, all *attachments) {
	h.addHooks(in, all.hooks)
	for _, has := range all.keys {
		h.addDeployKey(in, has)
	}
	for _, has := range all.secrets {
		h.leaveOut(in.named(attached.Secret, "Actions secret", has.Name), "the server does not show its value")
	}
	for _, has := range all.variables {
		h.addVariable(in, has, all.actionsOff)
	}
	for _, has := range all.mirrors {
		h.addMirror(in, has, all.mirrors)
	}
	h.leaveOutRunners(in.name, all.runners)
}

// exclusive returns the kinds of which every object has a resource, if the import is strict. written is nil unless the parent's resource is.
func (h *home) exclusive(in parent, all *attachments, kinds []v1alpha1.AttachedKind, written *need) *[]v1alpha1.AttachedKind {
	if !h.Strict || written == nil {
		return nil
	}
	kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind v1alpha1.AttachedKind) bool {
		return !all.knows(attachedLists[kind]) || h.incomplete[inParent{string(kind), in.key()}]
	})
	for _, kind := range kinds {
		if h.Observe {
			written.items = append(written.items, policy.Item{List: policy.Kinds, Name: string(kind)})
		}
	}
	return listed(false, kinds)
}

func (h *home) labels(o object, all *attachments) *[]v1alpha1.Label {
	var labels []v1alpha1.Label
	for _, has := range distinct(all.issueLabels, func(label forgejo.Label) int64 { return label.ID }) {
		if slices.ContainsFunc(labels, func(other v1alpha1.Label) bool { return other.Name == has.Name }) {
			h.omit(o.name, labelsList, fmt.Sprintf("two are called %q, which a resource cannot say; rename one", has.Name))
			return nil
		}
		labels = append(labels, v1alpha1.Label{
			Name: has.Name, Color: has.Color, Description: unless(h.Strict, "", has.Description),
			Exclusive: unless(h.Strict, false, has.Exclusive), Archived: unless(h.Strict, false, has.Archived),
		})
	}
	slices.SortStableFunc(labels, func(a, b v1alpha1.Label) int { return byName(a.Name, b.Name) })
	return listed(h.Strict && all.knows(labelsList), labels)
}

func (h *home) addVariable(in parent, has forgejo.ActionsVariable, actionsOff bool) {
	o := in.named(attached.Variable, "Actions variable", has.Name)
	if actionsOff {
		h.leaveOut(o, "its repository has Actions turned off, so its resource would not be ready")
		return
	}
	variable := &v1alpha1.ForgejoActionsVariable{ObjectMeta: metav1.ObjectMeta{Name: in.resource + ".var-" + slug(strings.ReplaceAll(has.Name, "_", "-"))}}
	spec := &variable.Spec
	spec.ManagedSpec, spec.DeletionPolicy = h.managed()
	spec.OrganizationRef, spec.RepositoryRef, spec.Name, spec.Value = in.organization, in.repository, v1alpha1.ActionsName(has.Name), has.Value
	h.add(o, variable)
}

func (h *home) addMirror(in parent, has forgejo.PushMirror, all []forgejo.PushMirror) {
	o, to := in.named(attached.PushMirror, "push mirror", has.RemoteName), address.Plain(has.RemoteAddress)
	o.name = "push mirror from " + in.name + " to " + to
	if slices.ContainsFunc(all, func(other forgejo.PushMirror) bool {
		return other.RemoteName != has.RemoteName && address.Plain(other.RemoteAddress) == to
	}) {
		h.leaveOut(o, "another has the same address, by which a resource finds its own")
		return
	}
	mirror := &v1alpha1.ForgejoPushMirror{ObjectMeta: metav1.ObjectMeta{Name: in.resource + ".mirror-" + slug(strings.TrimPrefix(has.RemoteName, "remote_mirror_"))}}
	spec := &mirror.Spec
	spec.ManagedSpec, spec.DeletionPolicy = h.managed()
	spec.RepositoryRef, spec.RemoteAddress, spec.SyncOnCommit = *in.repository, to, unless(h.Strict, false, has.SyncOnCommit)
	spec.BranchFilter = unless(h.Strict && h.server.version.Has(forgejo.PushMirrorBranchFilter), "", has.BranchFilter)
	spec.UseSSH = unless(false, false, has.PublicKey != "")
	if interval, err := time.ParseDuration(has.Interval); err == nil {
		spec.Interval = &metav1.Duration{Duration: interval}
	}
	h.add(o, mirror, policy.Item{List: policy.Hosts, Name: address.Host(to)})
}

func (m *importer) leaveOutRunners(parent string, runners []forgejo.Runner) {
	for _, has := range runners {
		o := object{kind: "ForgejoRunner", name: "runner " + parent + "/" + has.Name, id: has.ID}
		if m.server.version.Has(forgejo.RunnerRegistration) {
			m.leaveOut(o, "the server does not show its token")
		} else {
			m.omitWithoutKind(o.name, "it has registered itself, and on this server a ForgejoRunner only gives the token for that")
		}
	}
}
