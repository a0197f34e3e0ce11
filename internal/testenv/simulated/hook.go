package simulated

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

var (
	hookTypes  = strings.Fields("gitea gogs slack discord dingtalk telegram msteams feishu matrix wechatwork packagist")
	hookEvents = forgejo.ExpandEvents(strings.Fields(
		"create delete fork push issues pull_request wiki repository release package status workflow_run workflow_job"))
)

// storedEvents returns the events as they read back, where "issues" means no more than "issues_only".
func storedEvents(given []string) []string {
	if len(given) == 0 {
		return []string{"push"}
	}
	known := slices.DeleteFunc(forgejo.ExpandEvents(given), func(event string) bool { return !slices.Contains(hookEvents, event) })
	return views(known, func(event string) string { return strings.TrimSuffix(event, "_only") })
}

// configure changes nothing if it returns a refusal. The secret is not kept, as nothing is delivered.
func configure(hook *forgejo.Hook, in forgejo.HookSettings) *reply {
	keys := []string{"url", "content_type"}
	if hook.Type == "slack" {
		keys = append(keys, "channel", "username", "icon_url", "color")
	}
	config := map[string]string{}
	for _, key := range keys {
		config[key] = cmp.Or(in.Config[key], hook.Config[key])
	}
	switch target, err := url.Parse(config["url"]); {
	case err != nil || target.Scheme != "http" && target.Scheme != "https":
		return invalid("the url must be an http or https address")
	case config["content_type"] != "json" && config["content_type"] != "form":
		return invalid("the content_type must be json or form")
	case hook.Type == "slack" && config["channel"] == "":
		return invalid("a Slack hook needs a channel")
	}
	in.Config, in.Events = config, storedEvents(in.Events)
	hook.HookSettings = in
	return nil
}

func (a *attachments) findHook(id int64) int {
	return slices.IndexFunc(a.hooks, func(hook forgejo.Hook) bool { return hook.ID == id })
}

func listHooks(r *request) *reply { return page(r, r.attachments().hooks, itself) }

func (s *Server) createHook(r *request, in forgejo.Hook) *reply {
	if !slices.Contains(hookTypes, in.Type) {
		return invalid("there is no hook type " + in.Type)
	}
	hook := forgejo.Hook{ID: s.nextID(), Type: in.Type, CreatedAt: now()}
	if refusal := configure(&hook, in.HookSettings); refusal != nil {
		return refusal
	}
	r.attachments().hooks = append(r.attachments().hooks, hook)
	return created(hook)
}

func editHook(r *request, in forgejo.HookSettings) *reply {
	a := r.attachments()
	i := a.findHook(r.number("id"))
	if i < 0 {
		return notFound()
	}
	if refusal := configure(&a.hooks[i], in); refusal != nil {
		return refusal
	}
	return ok(a.hooks[i])
}

func deleteHook(r *request) *reply {
	a := r.attachments()
	return deleteAt(&a.hooks, a.findHook(r.number("id")))
}
