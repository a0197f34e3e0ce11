//go:build upgrade

package integration

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/ring"
)

const mixedShards = 4

// A rollout is one fleet that goes from the last release to today's code, back, and forward again.
type rollout struct {
	*tenant
	holders testenv.Holders
	// repos has a repository in each shard.
	repos []client.Object
	token client.Object
}

func TestReleasedAndNewReplicasShareAFleet(t *testing.T) {
	released := must(testenv.BuildRelease(t.Context(), t.TempDir()))(t)
	f := newCluster(t, "--shards", fmt.Sprint(mixedShards), "--resync-period", "2s")
	must(f.Kubectl(t.Context(), must(exec.CommandContext(t.Context(), released, "crds").Output())(t), "apply", "--server-side", "--validate=false", "-f", "-"))(t)
	must(f.Kubectl(t.Context(), nil, "wait", "crd", "--all", "--for=condition=Established"))(t)
	startOld := func() *testenv.Replica {
		replica := must(f.StartReplica(t.Context(), released, f.flags...))(t)
		f.replicas = append(f.replicas, replica)
		return replica
	}

	old, r := startOld(), &rollout{tenant: bareTenant(t, f)}
	r.furnish()
	check(t, f.InstallCRDs(t.Context()))

	var current *testenv.Replica
	r.move("a new replica joins", func() []*testenv.Replica {
		current = f.start(t)
		return []*testenv.Replica{old, current}
	})
	r.move("the old replica leaves", func() []*testenv.Replica {
		old.Stop()
		return []*testenv.Replica{current}
	})
	r.rotateOn(current)
	r.applyReady("Webhook", "by-new", "repositoryRef: {name: site}, url: 'http://127.0.0.1:1/new', secretRef: {name: values}")
	r.move("an old replica takes everything back", func() []*testenv.Replica {
		old = startOld()
		current.Stop()
		return []*testenv.Replica{old}
	})
	r.rotateOn(old)
	r.move("a new replica joins again", func() []*testenv.Replica {
		current = f.start(t)
		return []*testenv.Replica{old, current}
	})
	r.editOn(old)
	r.editOn(current)
	r.compareMetrics(old, current)
}

// furnish makes a resource of every kind that the release has.
func (r *rollout) furnish() {
	r.withOrganization()
	r.credential("values", map[string]string{"secret": "signing-secret", "value": "actions-value"})
	const inSite, ofAda = "repositoryRef: {name: site}, ", "userRef: {name: ~-ada}, "
	var all []client.Object
	made := []string{"ForgejoInstance", "ForgejoOrganization", "ForgejoNamespacePolicy", "ShardPool"}
	for _, resource := range [][3]string{
		{"User", "~-ada", "fullName: Ada"},
		{"Team", "devs", "organizationRef: {name: ~}, permission: write, members: [{name: ~-ada}]"},
		{"Repository", "site", "organizationRef: {name: ~}, teams: [{name: devs}], branchProtections: [{ruleName: main}]"},
		{"Webhook", "ci", inSite + "url: 'http://127.0.0.1:1/ci', secretRef: {name: values}"},
		{"DeployKey", "ci", inSite + "readOnly: true"},
		{"UserKey", "ci", ofAda + "title: CI"},
		{"OAuth2Application", "ci", ofAda + "redirectURIs: ['a:b']"},
		{"ActionsSecret", "deploy", inSite + "valueSecretRef: {name: values}"},
		{"ActionsVariable", "registry", inSite + "value: registry.example.com"},
		{"PushMirror", "backup", inSite + "remoteAddress: 'http://127.0.0.1:1/copy.git'"},
		{"AccessToken", "ci", ofAda + "scopes: ['read:user'], gracePeriod: 0s, secretTargets: [{name: out}]"},
	} {
		all, made = append(all, r.apply(resource[0], resource[1], resource[2])), append(made, "Forgejo"+resource[0])
	}
	r.token = all[len(all)-1]
	policy := &v1alpha1.ForgejoNamespacePolicy{}
	policy.Name = r.name
	all = append(all, add(r.tenant, policy, "rules: [{effect: Allow, namespaces: {names: [~]}, instances: [~], kinds: ['*'], organizations: [~]}]"))
	released := strings.Fields(must(r.fleet.Kubectl(r.Context(), nil, "get", "crd", "-o", "jsonpath={.items[*].spec.names.kind}"))(r.T))
	slices.Sort(released)
	if slices.Sort(made); !slices.Equal(made, released) {
		r.Fatalf("the test makes %q, and the release's kinds are %q", made, released)
	}

	for _, shard := range must(ring.Split(mixedShards))(r.T) {
		name := unique("repo")
		for !shard.Contains(ring.Slot(r.name, name)) {
			name = unique("repo")
		}
		r.repos = append(r.repos, r.createRepository(name, "description: made"))
	}
	for _, obj := range append(all, r.repos...) {
		r.ready(obj)
	}
}

// move changes the replicas, and checks that this costs no write to the server or to a Secret, and that the statuses come to rest.
func (r *rollout) move(what string, change func() []*testenv.Replica) {
	r.Helper()
	began := time.Now()
	live := change()
	r.holders = r.fleet.level(r.T, mixedShards, live...)
	// A new replica may add its fields to each status once.
	r.awaitResyncs(live, 2)
	rested := time.Now()
	r.awaitResyncs(live, 2)

	if writes := r.written(began); len(writes) > 0 {
		r.Errorf("when %s, Gitea gets %q", what, writes)
	}
	for _, call := range must(r.fleet.Calls())(r.T) {
		ref := call.ObjectRef
		if call.IsWrite() && (ref.Resource == "secrets" && call.At.After(began) || ref.Resource != "shardpools" && call.At.After(rested)) {
			r.Errorf("when %s, a replica calls %s %s", what, call.Verb, call.URI)
		}
	}
	if _, err := r.fleet.Kubectl(r.Context(), nil, "wait", "forgejo", "--all", "-n", r.name, "--for=condition=Ready", "--timeout=0"); err != nil {
		r.Errorf("when %s: %v", what, err)
	}
}

// awaitResyncs waits until the replicas have verified every resource this many more times.
func (r *rollout) awaitResyncs(live []*testenv.Replica, rounds int) {
	for range rounds {
		since := time.Now()
		for _, replica := range live {
			await(r.T, func() error {
				passed := time.Since(since).Seconds()
				ages := r.scrape(replica)["forgefleet_oldest_verification_age_seconds"].GetMetric()
				stale := slices.ContainsFunc(ages, func(age *dto.Metric) bool { return age.GetGauge().GetValue() >= passed })
				return expect(len(ages) > 0 && !stale, "%s has not verified all its resources: %v", replica.Member(), ages)
			})
		}
	}
}

func (r *rollout) scrape(replica *testenv.Replica) map[string]*dto.MetricFamily {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return must(parser.TextToMetricFamilies(bytes.NewReader(must(testenv.Get(r.Context(), replica.Metrics+"/metrics"))(r.T))))(r.T)
}

// writtenBy checks that there were writes since a moment, and all from this replica.
func (r *rollout) writtenBy(replica *testenv.Replica, since time.Time) {
	r.Helper()
	var writers []string
	for _, request := range r.sent(since) {
		if request.IsWrite() {
			writers = append(writers, request.Member)
		}
	}
	if !slices.Equal(slices.Compact(writers), []string{replica.Member()}) {
		r.Errorf("the writes %q should all come from %s", r.written(since), replica.Member())
	}
}

func (r *rollout) editOn(replica *testenv.Replica) {
	repo := r.repos[slices.IndexFunc(r.repos, func(repo client.Object) bool { return r.holders.Of(r.name, repo.GetName()) == replica.Member() })]
	began, fields := time.Now(), "description: "+unique("edit")
	r.change(repo, fields)
	r.has("/repos/~/"+repo.GetName(), fields)
	r.writtenBy(replica, began)
}

func (r *rollout) rotateOn(replica *testenv.Replica) {
	works := func(secret map[string]string) bool {
		return r.isUser(r.name+"-ada", func(req *http.Request) { req.Header.Set("Authorization", "token "+secret["token"]) })
	}
	began, former := time.Now(), r.secret("out")
	r.annotate(r.token, v1alpha1.AnnotationRotate, unique(""))
	r.ready(r.token)
	await(r.T, func() error {
		return errors.Join(expect(works(r.secret("out")), "the Secret's token does not work"), expect(!works(former), "the former token still works"))
	})
	r.writtenBy(replica, began)
}

// compareMetrics checks that the new replica has each of the old one's metrics, with its type and its labels.
func (r *rollout) compareMetrics(old, current *testenv.Replica) {
	shape := func(family *dto.MetricFamily) (shape []string) {
		for _, metric := range family.GetMetric() {
			shape = []string{family.GetType().String()}
			for _, label := range metric.GetLabel() {
				shape = append(shape, label.GetName())
			}
		}
		return shape
	}
	released, today := r.scrape(old), r.scrape(current)
	if released["forgefleet_pool_shards"] == nil {
		r.Error("the old replica does not show the pool's metrics")
	}
	for name, family := range released {
		if was, is := shape(family), shape(today[name]); strings.HasPrefix(name, "forgefleet_") && !slices.Equal(was, is) {
			r.Errorf("the type and labels of %s were %q, and are %q", name, was, is)
		}
	}
}
