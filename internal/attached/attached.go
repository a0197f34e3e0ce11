// Package attached lists what lives in a repository or an organization, whether or not it has a resource.
package attached

import (
	"context"
	"fmt"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// The kinds.
const (
	Webhook    v1alpha1.AttachedKind = "ForgejoWebhook"
	DeployKey  v1alpha1.AttachedKind = "ForgejoDeployKey"
	Secret     v1alpha1.AttachedKind = "ForgejoActionsSecret"
	Variable   v1alpha1.AttachedKind = "ForgejoActionsVariable"
	PushMirror v1alpha1.AttachedKind = "ForgejoPushMirror"
)

// InOrganization are the kinds that an organization can have, and InRepository those of a repository.
var (
	InOrganization = []v1alpha1.AttachedKind{Webhook, Secret, Variable}
	InRepository   = []v1alpha1.AttachedKind{Webhook, DeployKey, Secret, Variable, PushMirror}
)

// An Object is one of any of those kinds.
type Object struct {
	// ID is what the status of its resource would have.
	ID int64
	// Name tells people which it is. It holds no credential.
	Name   string
	Delete forgejo.PlainWrite
}

// List returns all of a kind in a place.
func List(ctx context.Context, api *forgejo.Client, at *remote.Place, kind v1alpha1.AttachedKind) ([]Object, error) {
	all, err := list(ctx, api, at, kind)
	if forgejo.IsNotFound(err) && at.ActionsOff && (kind == Secret || kind == Variable) {
		return nil, nil // Forgejo hides them, and no workflow gets them.
	}
	return all, err
}

func list(ctx context.Context, api *forgejo.Client, at *remote.Place, kind v1alpha1.AttachedKind) ([]Object, error) {
	in := at.Scope
	switch kind {
	case Webhook:
		hooks, err := api.Hooks(ctx, in)
		return each(hooks, func(h forgejo.Hook) Object {
			return Object{h.ID, fmt.Sprint("hooks/", h.ID), forgejo.DeleteHook(in, h.ID)}
		}), err
	case DeployKey:
		keys, err := api.DeployKeys(ctx, in.Owner, in.Repository)
		return each(keys, func(k forgejo.Key) Object {
			return Object{k.ID, k.Title, forgejo.DeleteDeployKey(in.Owner, in.Repository, k.ID)}
		}), err
	case Secret:
		secrets, err := api.ActionsSecrets(ctx, in)
		return each(secrets, func(s forgejo.ActionsSecret) Object {
			return Object{at.IDOf(strings.ToUpper(s.Name)), s.Name, forgejo.DeleteActionsSecret(in, s.Name)}
		}), err
	case Variable:
		variables, err := api.ActionsVariables(ctx, in)
		return each(variables, func(v forgejo.ActionsVariable) Object {
			return Object{at.IDOf(strings.ToUpper(v.Name)), v.Name, forgejo.DeleteActionsVariable(in, v.Name)}
		}), err
	case PushMirror:
		mirrors, err := api.PushMirrors(ctx, in.Owner, in.Repository)
		return each(mirrors, func(m forgejo.PushMirror) Object {
			return Object{at.IDOf(m.RemoteName), "to " + address.Plain(m.RemoteAddress), forgejo.DeletePushMirror(in.Owner, in.Repository, m.RemoteName)}
		}), err
	default:
		return nil, fmt.Errorf("this release does not know the kind %s", kind)
	}
}

func each[T any](listed []T, convert func(T) Object) (all []Object) {
	for _, item := range listed {
		all = append(all, convert(item))
	}
	return all
}
