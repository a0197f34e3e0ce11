package forgejo

import (
	"context"
	"net/http"
)

// A Runner is one for Actions, as the server lists it. The API cannot edit it.
type Runner struct {
	ID   int64  `json:"id"`
	UUID string `json:"uuid"`
	NewRunner
}

// NewRunner is what a registration can set.
type NewRunner struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// A Registration is the only reply that has a runner's token.
type Registration struct {
	ID    int64  `json:"id"`
	UUID  string `json:"uuid"`
	Token string `json:"token"`
}

func (r Registration) identified() bool { return r.ID != 0 }

// A RegistrationToken lets any number of runners join a parent.
type RegistrationToken struct {
	Token string `json:"token"`
}

func (t RegistrationToken) identified() bool { return t.Token != "" }

// giteaRunners is one page of Gitea's list.
type giteaRunners struct {
	Runners []struct {
		ID   int64  `json:"id"`
		Name string `json:"name"`
	} `json:"runners"`
	Total int64 `json:"total_count"`
}

func (g giteaRunners) page(http.Header) listPage[Runner] {
	page := listPage[Runner]{total: int(g.Total), counted: true}
	for _, runner := range g.Runners {
		page.items = append(page.items, Runner{ID: runner.ID, NewRunner: NewRunner{Name: runner.Name}})
	}
	return page
}

type runnerEndpoints struct {
	listOnGitea         endpoint[none, giteaRunners]
	list                endpoint[none, []Runner]
	register            endpoint[NewRunner, Registration]
	delete              endpoint[none, none]
	token, requestToken endpoint[none, RegistrationToken]
}

func defineRunners(runners, token string) runnerEndpoints {
	return runnerEndpoints{
		// Without visible=false, the list of the whole server's has everybody's.
		list:         define[none, []Runner](http.MethodGet, runners+"?visible=false&"+paging).onlyUsedWith(RunnerRegistration),
		listOnGitea:  define[none, giteaRunners](http.MethodGet, runners+"?"+paging).onlyUsedWith(GiteaRunnerList),
		register:     define[NewRunner, Registration](http.MethodPost, runners).onlyWith(RunnerRegistration),
		delete:       define[none, none](http.MethodDelete, runners+"/{runner_id}").onlyUsedWith(RunnerRegistration),
		token:        define[none, RegistrationToken](http.MethodGet, token+"/registration-token").onlyWith(ReadableRegistrationToken),
		requestToken: define[none, RegistrationToken](http.MethodPost, runners+"/registration-token").onlyWith(RequestedRegistrationToken),
	}
}

var (
	repositoryRunners   = defineRunners("/repos/{owner}/{repo}/actions/runners", "/repos/{owner}/{repo}/actions/runners")
	organizationRunners = defineRunners("/orgs/{org}/actions/runners", "/orgs/{org}/actions/runners")
	globalRunners       = defineRunners("/admin/actions/runners", "/admin/runners")
)

func runnersOf(parent Scope) runnerEndpoints {
	switch {
	case parent == WholeServer:
		return globalRunners
	case parent.IsRepository():
		return repositoryRunners
	default:
		return organizationRunners
	}
}

// Runners returns all of a parent's own. It needs [RunnerRegistration].
func (c *Client) Runners(ctx context.Context, parent Scope) ([]Runner, error) {
	return list(ctx, c, runnersOf(parent).list, parent.segments()...)
}

// SelfRegisteredRunners returns all of a parent's own, on a server with [GiteaRunnerList].
func (c *Client) SelfRegisteredRunners(ctx context.Context, parent Scope) ([]Runner, error) {
	return collect(ctx, c, runnersOf(parent).listOnGitea, giteaRunners.page, nil, parent.segments()...)
}

// RegisterRunner makes a runner, even if there is one of that name.
func RegisterRunner(parent Scope, runner NewRunner) Write[Registration] {
	return runnersOf(parent).register.write(Creates, within(parent.String()), runner, parent.segments()...)
}

// DeleteRunner unregisters a runner.
func DeleteRunner(parent Scope, id int64) PlainWrite {
	return runnersOf(parent).delete.write(Deletes, numbered(parent.String(), id), none{}, parent.segments(decimal(id))...)
}

// RequestRegistrationToken is [Client.RegistrationToken] for a server that takes only a POST. The name is the runner's.
func RequestRegistrationToken(parent Scope, name string) Write[RegistrationToken] {
	return runnersOf(parent).requestToken.write(Changes, named(parent.String(), name), none{}, parent.segments()...)
}

// RegistrationToken returns a parent's. The server makes it when it is first asked for, and only the web form can reset it.
func (c *Client) RegistrationToken(ctx context.Context, parent Scope) (string, error) {
	reply, err := runnersOf(parent).token.call(ctx, c, none{}, parent.segments()...)
	return reply.Token, err
}
