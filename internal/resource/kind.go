// Package resource has what the resources of all managed kinds have in common: the names by
// which they need one another, and the fields that the engine reads.
package resource

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// A Kind names a kind of resource, and its objects.
//
// The names that its methods return are what resources provide and need in the fleet's caches.
// They are stored in status.waitingFor, and so cannot change.
type Kind struct {
	// These are such as "ForgejoDeployKey", "forgejodeploykeys" and "deploy key".
	Name, Plural, Noun string
}

// The kinds that other resources can refer to.
var (
	Organization = Kind{"ForgejoOrganization", "forgejoorganizations", "organization"}
	User         = Kind{"ForgejoUser", "forgejousers", "user"}
	Team         = Kind{"ForgejoTeam", "forgejoteams", "team"}
	Repository   = Kind{"ForgejoRepository", "forgejorepositories", "repository"}
)

// WithKey names a resource.
func (k Kind) WithKey(key types.NamespacedName) string { return k.Name + " " + key.String() }

// WithID names the resources that own an object. It leaves out the instance, because two instances may be one server.
func (k Kind) WithID(id int64) string { return fmt.Sprint(k.Noun, " #", id) }

// Called is [Kind.WithID] by name. It leaves out a team's organization, which a reference cannot tell without the caches.
func (k Kind) Called(name string) string { return k.Noun + " " + strings.ToLower(BaseName(name)) }

// BaseName returns the name of a team or a repository without its owner's.
func BaseName(fullName string) string { return fullName[strings.LastIndex(fullName, "/")+1:] }

// The kinds that stand for nothing on a server.
const (
	InstanceKind = "ForgejoInstance"
	StandardKind = "ForgejoRepositoryStandard"
	ReportKind   = "ForgejoNamespaceReport"
	// PolicyKind is also the name that every policy provides, and that every managed resource needs.
	PolicyKind = "ForgejoNamespacePolicy"
)

// Instance names an instance.
func Instance(name string) string { return InstanceKind + " " + name }

// Namespace names a namespace.
func Namespace(name string) string { return "Namespace " + name }
