package forgejo

import (
	"context"
	"net/http"
	"strings"
)

// A User is as the server shows it to a site admin.
type User struct {
	Account
	SourceID   int64  `json:"source_id"`
	LoginName  string `json:"login_name"`
	Email      string `json:"email"`
	Website    string `json:"website"`
	Location   string `json:"location"`
	Visibility string `json:"visibility"`
	Restricted bool   `json:"restricted"`
}

// NewUser is what a create can set.
type NewUser struct {
	Name               string  `json:"username"`
	Email              string  `json:"email"`
	FullName           string  `json:"full_name"`
	Password           string  `json:"password,omitempty"`
	MustChangePassword bool    `json:"must_change_password"`
	SendNotify         bool    `json:"send_notify,omitempty"`
	SourceID           *int64  `json:"source_id,omitempty"`
	LoginName          string  `json:"login_name,omitempty"`
	Visibility         *string `json:"visibility,omitempty"`
	Restricted         *bool   `json:"restricted,omitempty"`
}

// A UserEdit changes the fields that are not nil. The first two are always sent: Gitea
// needs the second, and Forgejo takes it only with the first.
type UserEdit struct {
	SourceID  int64  `json:"source_id"`
	LoginName string `json:"login_name"`

	Email                   *string `json:"email,omitempty"`
	FullName                *string `json:"full_name,omitempty"`
	Description             *string `json:"description,omitempty"`
	Website                 *string `json:"website,omitempty"`
	Location                *string `json:"location,omitempty"`
	Visibility              *string `json:"visibility,omitempty"`
	Admin                   *bool   `json:"admin,omitempty"`
	Active                  *bool   `json:"active,omitempty"`
	Restricted              *bool   `json:"restricted,omitempty"`
	ProhibitLogin           *bool   `json:"prohibit_login,omitempty"`
	MaxRepoCreation         *int64  `json:"max_repo_creation,omitempty"`
	AllowCreateOrganization *bool   `json:"allow_create_organization,omitempty"`
	AllowGitHook            *bool   `json:"allow_git_hook,omitempty"`
	AllowImportLocal        *bool   `json:"allow_import_local,omitempty"`
	Password                string  `json:"password,omitempty"`
	MustChangePassword      *bool   `json:"must_change_password,omitempty"`
}

type newUsername struct {
	NewUsername string `json:"new_username"`
}

type userResults struct {
	OK   bool   `json:"ok"`
	Data []User `json:"data"`
}

func (r userResults) identified() bool { return r.OK }

func (r userResults) page(header http.Header) listPage[User] { return plainPage(r.Data, header) }

var (
	getUser               = define[none, User](http.MethodGet, "/users/{username}")
	searchUsers           = define[none, userResults](http.MethodGet, "/users/search?q={q}&"+paging)
	searchUserByID        = define[none, userResults](http.MethodGet, "/users/search?uid={id}&"+paging)
	listUsers             = define[none, []User](http.MethodGet, "/admin/users?"+paging).long()
	listUserRepos         = define[none, []none](http.MethodGet, "/users/{username}/repos?"+paging)
	listUserOrganizations = define[none, []Organization](http.MethodGet, "/users/{username}/orgs?"+paging)
	listPackages          = define[none, []none](http.MethodGet, "/packages/{owner}?"+paging)
	leaveOrganization     = define[none, none](http.MethodDelete, "/orgs/{org}/members/{username}")
	createUser            = define[NewUser, User](http.MethodPost, "/admin/users")
	editUser              = define[UserEdit, none](http.MethodPatch, "/admin/users/{username}")
	renameUser            = define[newUsername, none](http.MethodPost, "/admin/users/{username}/rename")
	deleteUser            = define[none, none](http.MethodDelete, "/admin/users/{username}")
)

// User returns the user of this name. It returns an organization too, as if that were one.
func (c *Client) User(ctx context.Context, name string) (User, error) {
	return lookUp(ctx, c, getUser, unshadowed(name))
}

// UsersWithID returns the user that has the id, or none. It never returns an organization.
func (c *Client) UsersWithID(ctx context.Context, id int64) ([]User, error) {
	return c.search(ctx, searchUserByID, decimal(id), func(user User) bool { return user.ID == id })
}

// SearchUsers returns those with the text in their name or full name.
func (c *Client) SearchUsers(ctx context.Context, text string) ([]User, error) {
	return c.search(ctx, searchUsers, text, func(user User) bool {
		return strings.Contains(strings.ToLower(user.Login+"\n"+user.FullName), strings.ToLower(text))
	})
}

// search goes through the list of all users if the server has no search. With DISABLE_USERS_PAGE that
// route answers 404 even to a site admin, which says nothing about any user.
func (c *Client) search(ctx context.Context, e endpoint[none, userResults], query string, match func(User) bool) ([]User, error) {
	found, err := collect(ctx, c, e, userResults.page, nil, query)
	if !IsNotFound(err) {
		return found, err
	}
	return c.UsersWhere(ctx, match)
}

// Users returns all of them.
func (c *Client) Users(ctx context.Context) ([]User, error) { return list(ctx, c, listUsers) }

// UsersWhere goes through all of them, and keeps only those that match.
func (c *Client) UsersWhere(ctx context.Context, match func(User) bool) ([]User, error) {
	return collect(ctx, c, listUsers, plainPage, match)
}

// CountUsers returns how many there are.
func (c *Client) CountUsers(ctx context.Context) (int, error) { return count(ctx, c, listUsers) }

// CountUserRepositories returns how many repositories a user owns.
func (c *Client) CountUserRepositories(ctx context.Context, user string) (int, error) {
	return count(ctx, c, listUserRepos, user)
}

// CountPackages returns how many packages a user or an organization owns.
func (c *Client) CountPackages(ctx context.Context, user string) (int, error) {
	return count(ctx, c, listPackages, user)
}

// Memberships returns the organizations that a user belongs to.
func (c *Client) Memberships(ctx context.Context, user string) ([]Organization, error) {
	return list(ctx, c, listUserOrganizations, user)
}

// LeaveOrganization takes a user out of an organization and all its teams.
func LeaveOrganization(org, user string) PlainWrite {
	return leaveOrganization.write(Changes, named("", user), none{}, org, user)
}

// CreateUser makes a user.
func CreateUser(user NewUser) Write[User] {
	return createUser.write(Creates, named("", user.Name), user).concealing(user.Password)
}

// EditUser changes a user.
func EditUser(name string, edit UserEdit) PlainWrite {
	return editUser.write(Changes, named("", name), edit, name).concealing(edit.Password)
}

// RenameUser renames a user.
func RenameUser(name, to string) PlainWrite {
	return renameUser.write(Changes, named("", name), newUsername{to}, name)
}

// DeleteUser deletes a user who owns no repository and is in no organization. It never purges.
func DeleteUser(name string) PlainWrite {
	return deleteUser.write(Deletes, named("", name), none{}, name)
}
