package forgejo

import (
	"context"
	"net/http"
	"time"
)

// A Hook is a webhook as the server returns it.
type Hook struct {
	ID        int64     `json:"id"`
	Type      string    `json:"type"`
	CreatedAt time.Time `json:"created_at"`
	// Metadata is what the web form asks for a type such as matrix. It can hold a credential, and the API cannot set it.
	Metadata any `json:"metadata,omitempty"`
	HookSettings
}

var _ = fieldsOnlyWith[Hook](HookMetadata, "metadata")

func (h Hook) identified() bool { return h.ID != 0 }

// HasMetadata reports whether the server shows any that is not empty.
func (h Hook) HasMetadata() bool {
	fields, _ := h.Metadata.(map[string]any)
	for _, value := range fields {
		if text, _ := value.(string); text != "" {
			return true
		}
	}
	return false
}

// HookSettings are always sent whole, because the server resets what an edit leaves out.
type HookSettings struct {
	// Config's "secret" is never returned, and an edit ignores it.
	Config map[string]string `json:"config"`
	// Events are as [ExpandEvents] returns them.
	Events              []string `json:"events"`
	BranchFilter        string   `json:"branch_filter"`
	AuthorizationHeader string   `json:"authorization_header"`
	Active              bool     `json:"active"`
}

func (s HookSettings) secrets() []string {
	return []string{s.Config["url"], s.Config["secret"], s.AuthorizationHeader}
}

// sendable keeps a hook without events from getting push, for which the server takes an empty list. It ignores an unknown event.
func (s HookSettings) sendable() HookSettings {
	if len(s.Events) == 0 {
		s.Events = []string{"none"}
	}
	return s
}

type newHook struct {
	Type string `json:"type"`
	HookSettings
}

type hookEndpoints struct {
	list   endpoint[none, []Hook]
	create endpoint[newHook, Hook]
	edit   endpoint[HookSettings, none]
	delete endpoint[none, none]
}

func defineHooks(parent string) hookEndpoints {
	return hookEndpoints{
		list:   define[none, []Hook](http.MethodGet, parent+"/hooks?"+paging),
		create: define[newHook, Hook](http.MethodPost, parent+"/hooks"),
		edit:   define[HookSettings, none](http.MethodPatch, parent+"/hooks/{id}"),
		delete: define[none, none](http.MethodDelete, parent+"/hooks/{id}"),
	}
}

var repositoryHooks, organizationHooks = defineHooks("/repos/{owner}/{repo}"), defineHooks("/orgs/{org}")

func hooksOf(parent Scope) (hookEndpoints, []string) {
	if parent.IsRepository() {
		return repositoryHooks, parent.segments()
	}
	return organizationHooks, parent.segments()
}

// Hooks returns all of an organization's or a repository's.
func (c *Client) Hooks(ctx context.Context, parent Scope) ([]Hook, error) {
	e, args := hooksOf(parent)
	hooks, err := list(ctx, c, e.list, args...)
	for i := range hooks {
		hooks[i].Events = readEvents(hooks[i].Events)
	}
	return hooks, err
}

// CreateHook makes a webhook, even if there is one just like it.
func CreateHook(parent Scope, hookType string, settings HookSettings) Write[Hook] {
	e, args := hooksOf(parent)
	return e.create.write(Creates, within(parent.String()), newHook{hookType, settings.sendable()}, args...).around(func(ctx context.Context, c *Client, w Write[Hook]) (Hook, error) {
		hook, err := w.send(ctx, c.concealing(settings.secrets()...))
		hook.Events = readEvents(hook.Events)
		return hook, err
	})
}

// EditHook replaces a webhook's settings.
func EditHook(parent Scope, id int64, settings HookSettings) PlainWrite {
	e, args := hooksOf(parent)
	return e.edit.write(Changes, numbered(parent.String(), id), settings.sendable(), append(args, decimal(id))...).concealing(settings.secrets()...)
}

// DeleteHook deletes a webhook.
func DeleteHook(parent Scope, id int64) PlainWrite {
	e, args := hooksOf(parent)
	return e.delete.write(Deletes, numbered(parent.String(), id), none{}, append(args, decimal(id))...)
}
