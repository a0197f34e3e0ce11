package credential_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const limitedToken = "userRef: {name: ada}, scopes: ['read:repository'], repositories: [ACME/site]"

func TestATokenKeepsItsLimitWhenTheSpecDropsIt(t *testing.T) {
	onVersion(t, bench.Forgejo16, func(b *bench.Bench) {
		token := b.AddReady("AccessToken", "a/ci", limitedToken)
		b.Edit(token, "repositories: null")
		b.Annotate(token, v1alpha1.AnnotationRotate, "1")
		b.Settle()
		time.Sleep(time.Hour)
		b.Expect(token, v1alpha1.ReasonReady)
		if tokens := bench.Read[[]forgejo.Token](b, "/users/ada/tokens"); len(tokens) != 1 || len(tokens[0].Repositories) != 1 {
			b.Errorf("the tokens are %+v", tokens)
		}
	})
}

func TestNoUnlimitedTokenStandsInForALimitedOne(t *testing.T) {
	expectNone := func(b *bench.Bench, reason, words string) {
		b.Expect(b.Add("AccessToken", "a/ci", limitedToken), reason, words)
		if b.ExpectLength("/users/ada/tokens", 0); b.Secret("ci-forgejoaccesstoken").Data != nil {
			b.Error("there is a Secret")
		}
	}
	onVersion(t, "1.25.5", func(b *bench.Bench) { expectNone(b, v1alpha1.ReasonUnsupported, "needs Forgejo 15") })
	onVersion(t, bench.Forgejo16, func(b *bench.Bench) {
		b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
			resp := serve()
			if r.Method == http.MethodPost {
				var token forgejo.Token
				b.Check(json.NewDecoder(resp.Body).Decode(&token))
				token.Repositories = nil
				body, _ := json.Marshal(token)
				resp.Body = io.NopCloser(strings.NewReader(string(body)))
			}
			return resp, nil
		}
		expectNone(b, v1alpha1.ReasonNotApplied, "did not limit")
	})
}
