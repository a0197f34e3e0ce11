package scenario

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Kind is a kind of object that a population can have.
type Kind string

// The kinds. A protected repository also has a team and a branch protection.
const (
	Organization        Kind = "organization"
	User                Kind = "user"
	Team                Kind = "team"
	Repository          Kind = "repository"
	ProtectedRepository Kind = "protectedRepository"
	Webhook             Kind = "webhook"
	DeployKey           Kind = "deployKey"
	UserKey             Kind = "userKey"
	AccessToken         Kind = "accessToken"
	OAuth2Application   Kind = "oauth2Application"
)

// Kinds returns them all, parents before what hangs on them.
func Kinds() []Kind {
	return []Kind{Organization, User, Team, Repository, ProtectedRepository, Webhook, DeployKey, UserKey, AccessToken, OAuth2Application}
}

// Parents returns the kinds over whose objects this one's are spread, if there are any.
func (k Kind) Parents() []Kind {
	switch k {
	case Webhook, DeployKey:
		return []Kind{ProtectedRepository, Repository}
	case UserKey, AccessToken, OAuth2Application:
		return []Kind{User}
	default:
		return nil
	}
}

// Editable reports whether the load edits objects of the kind. An edit of a credential would be a rotation.
func (k Kind) Editable() bool { return k.Parents() == nil || k == Webhook }

// A Mix gives each kind's weight. As a flag it reads repository=3,webhook=1.
type Mix map[Kind]float64

// Counts shares the objects out by weight.
func (p Population) Counts() map[Kind]int {
	counts, total, upTo, given := map[Kind]int{}, 0.0, 0.0, 0
	for _, kind := range Kinds() {
		total += p.Mix[kind]
	}
	for _, kind := range Kinds() {
		if upTo += p.Mix[kind]; p.Mix[kind] > 0 {
			counts[kind] = int(math.Round(float64(p.Objects)*upTo/total)) - given
			given += counts[kind]
		}
	}
	return counts
}

func (m Mix) String() string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(m)) {
		parts = append(parts, fmt.Sprintf("%s=%g", kind, m[kind]))
	}
	return strings.Join(parts, ",")
}

// Set implements pflag.Value. A kind without a weight has 1.
func (m *Mix) Set(text string) (err error) {
	mix := Mix{}
	for part := range strings.SplitSeq(text, ",") {
		name, number, weighted := strings.Cut(part, "=")
		weight := 1.0
		if weighted {
			if weight, err = strconv.ParseFloat(strings.TrimSpace(number), 64); err != nil {
				return fmt.Errorf("%q has no number for a weight; write it like repository=3,webhook=1", part)
			}
		}
		mix[Kind(strings.TrimSpace(name))] += weight
	}
	*m = mix
	return nil
}

// Type implements pflag.Value.
func (*Mix) Type() string { return "kind=weight,…" }
