package credential_test

import (
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestKnownHostsFollowTheInstanceWithoutANewKey(t *testing.T) {
	onVersion(t, "1.25.5", func(b *bench.Bench) {
		instance := &v1alpha1.ForgejoInstance{}
		instance.Name = "default"
		b.AddReady("DeployKey", "a/flux", "repositoryRef: {name: site}, secretTargets: [{name: plain}, {name: edited}, {name: templated, templates: {known_hosts: ours}}]")
		b.Patch(b.Secret("edited"), "data: {known_hosts: dGhlaXJz}")
		b.Forget()
		for _, hosts := range []string{"git.example.com ssh-ed25519 AAAA", "git.example.com ssh-ed25519 BBBB", ""} {
			b.Edit(instance, "sshKnownHosts: '"+hosts+"'")
			b.Settle()
			if hosts != "" {
				hosts += "\n"
			}
			for name, want := range map[string]string{"plain": hosts, "edited": "theirs", "templated": "ours"} {
				if got := string(b.Secret(name).Data["known_hosts"]); got != want {
					b.Errorf("Secret %s has %q, want %q", name, got, want)
				}
			}
		}
		b.ExpectWrites()
	})
}
