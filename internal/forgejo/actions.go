package forgejo

import (
	"context"
	"net/http"
	"time"
)

// An ActionsSecret is listed without its value.
type ActionsSecret struct {
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
}

// An ActionsVariable is as the server lists it.
type ActionsVariable struct {
	Name  string `json:"name"`
	Value string `json:"data"`
}

func (v ActionsVariable) identified() bool { return v.Name != "" }

type secretValue struct {
	Data string `json:"data"`
}

type variableValue struct {
	Value string `json:"value"`
}

// variableEdit repeats the name, without which some versions take the edit for a rename to nothing.
type variableEdit struct {
	Name string `json:"name"`
	variableValue
}

type actionsEndpoints struct {
	listSecrets                  endpoint[none, []ActionsSecret]
	putSecret                    endpoint[secretValue, none]
	listVariables                endpoint[none, []ActionsVariable]
	getVariable                  endpoint[none, ActionsVariable]
	createVariable               endpoint[variableValue, none]
	editVariable                 endpoint[variableEdit, none]
	deleteSecret, deleteVariable endpoint[none, none]
}

func defineActions(parent string) actionsEndpoints {
	secret, variable := parent+"/actions/secrets/{secretname}", parent+"/actions/variables/{variablename}"
	return actionsEndpoints{
		listSecrets:    define[none, []ActionsSecret](http.MethodGet, parent+"/actions/secrets?"+paging),
		putSecret:      define[secretValue, none](http.MethodPut, secret),
		deleteSecret:   define[none, none](http.MethodDelete, secret),
		listVariables:  define[none, []ActionsVariable](http.MethodGet, parent+"/actions/variables?"+paging),
		getVariable:    define[none, ActionsVariable](http.MethodGet, variable),
		createVariable: define[variableValue, none](http.MethodPost, variable),
		editVariable:   define[variableEdit, none](http.MethodPut, variable),
		deleteVariable: define[none, none](http.MethodDelete, variable),
	}
}

var repositoryActions, organizationActions = defineActions("/repos/{owner}/{repo}"), defineActions("/orgs/{org}")

func actionsOf(parent Scope, more ...string) (actionsEndpoints, []string) {
	if parent.IsRepository() {
		return repositoryActions, parent.segments(more...)
	}
	return organizationActions, parent.segments(more...)
}

// ActionsSecrets returns all of a parent's own.
func (c *Client) ActionsSecrets(ctx context.Context, parent Scope) ([]ActionsSecret, error) {
	e, args := actionsOf(parent)
	return list(ctx, c, e.listSecrets, args...)
}

// PutActionsSecret makes a secret, or overwrites the one of that name.
func PutActionsSecret(parent Scope, name, value string) PlainWrite {
	e, args := actionsOf(parent, name)
	return e.putSecret.write(Changes, named(parent.String(), name), secretValue{value}, args...).concealing(value)
}

// CreateActionsSecret is [PutActionsSecret] for a secret that does not exist yet.
func CreateActionsSecret(parent Scope, name, value string) PlainWrite {
	return PlainWrite{Creates, named(parent.String(), name), PutActionsSecret(parent, name, value).send}
}

// DeleteActionsSecret deletes a secret.
func DeleteActionsSecret(parent Scope, name string) PlainWrite {
	e, args := actionsOf(parent, name)
	return e.deleteSecret.write(Deletes, named(parent.String(), name), none{}, args...)
}

// ActionsVariables returns all of a parent's own. Without [ListedVariableValues], those of a repository lack their values.
func (c *Client) ActionsVariables(ctx context.Context, parent Scope) ([]ActionsVariable, error) {
	e, args := actionsOf(parent)
	return list(ctx, c, e.listVariables, args...)
}

// ActionsVariable returns one, with its value.
func (c *Client) ActionsVariable(ctx context.Context, parent Scope, name string) (ActionsVariable, error) {
	e, args := actionsOf(parent, name)
	return e.getVariable.call(ctx, c, none{}, args...)
}

// CreateActionsVariable makes a variable that does not exist yet.
func CreateActionsVariable(parent Scope, name, value string) PlainWrite {
	e, args := actionsOf(parent, name)
	return e.createVariable.write(Creates, named(parent.String(), name), variableValue{value}, args...)
}

// EditActionsVariable changes a variable's value.
func EditActionsVariable(parent Scope, name, value string) PlainWrite {
	e, args := actionsOf(parent, name)
	return e.editVariable.write(Changes, named(parent.String(), name), variableEdit{name, variableValue{value}}, args...)
}

// DeleteActionsVariable deletes a variable.
func DeleteActionsVariable(parent Scope, name string) PlainWrite {
	e, args := actionsOf(parent, name)
	return e.deleteVariable.write(Deletes, named(parent.String(), name), none{}, args...)
}
