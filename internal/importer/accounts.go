package importer

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/resource"
)

const (
	beingCreated = "a resource is still creating it"
	usersFile    = "02-users.yaml"
)

func (m *importer) addUser(has *user) {
	o := object{kind: resource.User.Name, name: "user " + has.Login, id: has.ID, created: has.Created}
	for _, hook := range has.hooks {
		m.omitWithoutKind(fmt.Sprint("webhook ", has.Login, "/hooks/", hook.ID), "a ForgejoWebhook is for a repository or an organization")
	}
	for _, variable := range has.variables {
		m.omitWithoutKind("Actions variable "+has.Login+"/"+variable.Name, "a ForgejoActionsVariable is for a repository or an organization")
	}
	if strings.EqualFold(has.Login, m.OperatorAccount) {
		if !m.Observe && m.Existing.find(o) == nil {
			m.omit(o.name, "", "no resource may manage the operator's own account; if the operator has another, name that with --operator-account")
		} else {
			m.addAccount(o, &has.User)
		}
		return
	}
	h := &home{importer: m, owner: &owner{name: has.Login, id: has.ID}, namespace: m.Namespace, file: usersFile, asks: []policy.Item{{List: policy.ActAsUsers, Name: has.Login}}}
	if existing := m.Existing.owner(o); existing != nil {
		h.namespace, h.userRef = existing.Namespace, &v1alpha1.Reference{Name: existing.Name}
	} else if m.addAccount(o, &has.User) {
		h.userRef = new(h.referToUser(has.Login))
	} else {
		h.leftOut = "its user has no resource that manages it"
	}
	h.addCredentials(has)
}

func (m *importer) addAccount(o object, has *forgejo.User) bool {
	strict, list := m.Strict, policy.ActAsUsers
	switch {
	case marker.IsCreating(has.FullName):
		m.leaveOut(o, beingCreated)
		return false
	case m.unshareable[slug(has.Login)]:
		m.leaveOut(o, tooWidelyShared)
		return false
	case m.Observe:
		list = policy.Users
	case has.IsAdmin:
		m.leaveOut(o, "managing a site admin is left to you, and takes the name in a policy's actAsAdmins")
		return false
	}
	user := &v1alpha1.ForgejoUser{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: slug(has.Login)}}
	user.Spec = v1alpha1.ForgejoUserSpec{
		Name:  unlessDefault[v1alpha1.AccountName](has.Login, user.Name),
		Email: nonEmpty(has.Email), FullName: unless(strict, "", has.FullName), Description: unless(strict, "", has.Description),
		Website: unless(strict, "", has.Website), Location: unless(strict, "", has.Location), Visibility: unless(strict, "public", v1alpha1.Visibility(has.Visibility)),
		Admin: unless(strict, false, has.IsAdmin), Active: unless(strict, true, has.Active),
		Restricted: unless(strict, false, has.Restricted), ProhibitLogin: unless(strict, false, has.ProhibitLogin),
	}
	if user.Spec.ManagedSpec, user.Spec.DeletionPolicy = m.managed(); has.SourceID != 0 {
		user.Spec.Type, user.Spec.SourceID, user.Spec.LoginName = v1alpha1.UserExternal, &has.SourceID, nonEmpty(has.LoginName)
	}
	if !m.add(usersFile, o, user, policy.Item{List: list, Name: has.Login}) {
		return false
	}
	m.users[user.Name] = user
	return true
}
