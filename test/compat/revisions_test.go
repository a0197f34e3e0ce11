package compat

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// widened has the regular expressions that have changed since a release, each with the one that replaces it.
var widened = map[string]string{
	`^[A-Za-z0-9][A-Za-z0-9.!#$%&*+/=?^_{|}~-]*@[A-Za-z0-9]([-.A-Za-z0-9]*[A-Za-z0-9])?$`: `^[^[:space:]@<>]+@[^[:space:]@<>]+$`,
	`^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$`:                                               `^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$`,
	`^(0|([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+)$`:                                           `^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$`,
	`^([^\[\]{}\\\s]|\[[^\[\]\\\s]+\]|\{[^{}\[\]\\\s]*\})+$`:                              `^([^\[\]{}\\\s]|\\\S|\[[^\[\]\s]+\]|\{([^{}\s]|\{[^{}\s]*\})*\})+$`,
	`^[-._:/*?A-Za-z0-9]+$`:                                                               `^([-._:/*?A-Za-z0-9]|` + variable + `)+$`,
	`^([-._*?A-Za-z0-9]+|` + ipv6 + `)$`:                                                  `^(([-._*?A-Za-z0-9]|` + variable + `)+|` + ipv6 + `)$`,
}

const (
	variable = `\$\((namespace|label:[-._/A-Za-z0-9]+)\)`
	ipv6     = `[0-9A-Fa-f*?]*:[0-9A-Fa-f*?]*:[.:0-9A-Fa-f*?]*`
)

// These were added where a schema took values that the Go type cannot hold. No release could read a resource that had one.
const (
	fitsDuration = " && duration(self) >= duration('0s')"
	fitsInt32    = "maximum=2147483647"
)

// aboutNewFields has the rules that refuse only what has a field which no release had.
var aboutNewFields = []string{
	"rule=!has(self.maxDeletionsPerHour) || self.effect == 'Allow'",
	"rule=!has(self.quotas) || self.effect == 'Allow'",
	"rule=!has(self.repositories) || self.scopes.all(scope, scope.endsWith(':repository') || scope.endsWith(':issue'))",
	"rule=!has(self.exclusive) || !self.exclusive.exists(kind, kind in ['ForgejoDeployKey', 'ForgejoPushMirror'])",
	"rule=!has(self.externalWiki) && !has(self.globallyEditableWiki) || !has(self.hasWiki) || self.hasWiki",
	"rule=!has(self.globallyEditableWiki) || !has(self.externalWiki) || size(self.externalWiki.url) == 0",
	"rule=!has(self.hasPullRequests) || self.hasPullRequests || !(has(self.allowManualMerge) || has(self.autodetectManualMerge) || " +
		"has(self.defaultUpdateStyle) || has(self.fileDelivery) && self.fileDelivery == 'PullRequest')",
	"rule=!has(self.internalTracker) && !has(self.externalTracker) || !has(self.hasIssues) || self.hasIssues",
	"rule=!has(self.internalTracker) || !has(self.externalTracker)",
	"rule=!has(self.lfsEndpoint) || has(self.lfs) && self.lfs",
	"rule=!has(self.mustChangePassword) || self.type == 'Local'",
	"rule=!has(self.passwordSecretRef) || self.type == 'Local' && !has(self.secretTargets)",
}

// isRevisionOf reports whether a pattern or a rule is a released one, with no changes but those above.
func isRevisionOf(old, now string) bool {
	for was, is := range widened {
		old = strings.ReplaceAll(old, was, is)
	}
	return strings.TrimSuffix(now, fitsDuration) == old
}

func TestWidenedExpressionsTakeWhatTheyTook(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), strings.Fields(`0 12 .5 ms s h a @ * , [ ] { } \ /`)
	for was, is := range widened {
		old, now, taken := regexp.MustCompile(was), regexp.MustCompile(is), 0
		for range 100_000 {
			var text strings.Builder
			for range 1 + random.IntN(6) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			if !old.MatchString(text.String()) {
				continue
			}
			if taken++; !now.MatchString(text.String()) {
				t.Fatalf("%s refuses %s", is, &text)
			}
		}
		if taken < 100 {
			t.Errorf("only %d texts match %s", taken, was)
		}
	}
}
