package remote

import (
	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// VersionOf returns what the instance's server said at its last check.
func VersionOf(instance *v1alpha1.ForgejoInstance) forgejo.Version {
	return forgejo.Version{Version: instance.Status.Version}
}

// ActionsOff returns the problem that a repository runs no workflows.
func ActionsOff(at *Place) error {
	return problem.Transient(v1alpha1.ReasonDependencyNotReady, "repository %s has Actions turned off; set its spec.hasActions to true", at.RemoteName)
}

// Require returns a problem if the server lacks a capability. what is the part of the spec that needs it, such as "spec.useSSH".
func Require(instance *v1alpha1.ForgejoInstance, c forgejo.Capability, what string) error {
	if server := VersionOf(instance); !server.Has(c) {
		return problem.Stalled(v1alpha1.ReasonUnsupported, "%s needs %s, and the server is %s; leave it out", what, c, server)
	}
	return nil
}
