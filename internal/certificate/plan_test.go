package certificate

import (
	"maps"
	"slices"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

var (
	epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	names = []string{"webhook.forgefleet.svc", "127.0.0.1"}
)

func applied(t *testing.T, m material, p plan, age time.Duration) material {
	t.Helper()
	m, err := m.apply(p, names, epoch.Add(age))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestDecide(t *testing.T) {
	const late = 2500 * day
	both := plan{newCA: true, newLeaf: true}
	fresh, other := applied(t, material{}, both, 0), applied(t, material{}, both, 0)
	aged := applied(t, fresh, plan{newLeaf: true}, late)
	joined := applied(t, aged, plan{newCA: true}, late)
	switched := applied(t, joined, plan{newLeaf: true}, late)
	with := func(key string, value []byte, trustedSoFar ...[]byte) material {
		data := maps.Clone(fresh.data)
		data[key] = value
		return parse(data, trustedSoFar...)
	}
	leafAsCA := parse(map[string][]byte{"ca.crt": fresh.data["tls.crt"], "ca.key": fresh.data["tls.key"]})

	for name, c := range map[string]struct {
		m       material
		age     time.Duration
		extra   []string
		settled bool
		want    plan
	}{
		"nothing stored":                  {m: parse(nil), want: both},
		"all is well":                     {m: fresh, age: 240 * day, settled: true},
		"a clock behind the issuer's":     {m: fresh, age: -59 * time.Minute},
		"minted in the far future":        {m: fresh, age: -day, want: both},
		"no leaf":                         {m: with("tls.crt", nil), want: plan{newLeaf: true}},
		"the leaf's key is another's":     {m: with("tls.key", other.data["tls.key"]), want: plan{newLeaf: true}},
		"a name is lacking":               {m: fresh, extra: []string{"::1"}, want: plan{newLeaf: true}},
		"the leaf is due":                 {m: fresh, age: 245 * day, want: plan{newLeaf: true}},
		"the leaf has expired":            {m: fresh, age: 400 * day, want: plan{newLeaf: true}},
		"no CA key, so the leaf stays":    {m: with("ca.key", nil), want: plan{newCA: true}},
		"a broken CA":                     {m: with("ca.crt", []byte("junk")), want: both},
		"a broken CA that is trusted yet": {m: with("ca.crt", []byte("junk"), fresh.data["ca.crt"]), want: plan{newCA: true}},
		"a CA that is none":               {m: leafAsCA, want: both},
		"the CA has expired":              {m: fresh, age: 3651 * day, want: both},
		"the CA is due":                   {m: aged, age: late, settled: true, want: plan{newCA: true}},
		"a due CA first repairs the leaf": {m: fresh, age: late, want: plan{newLeaf: true}},
		"the new CA has not settled":      {m: joined, age: late + 300*day},
		"the new CA has settled":          {m: joined, age: late, settled: true, want: plan{newLeaf: true}},
		"the former CA overlaps":          {m: switched, age: late + 6*day, settled: true},
		"the former CA has served":        {m: switched, age: late + 8*day, want: plan{dropFormerCAs: true}},
	} {
		t.Run(name, func(t *testing.T) {
			needed, now := slices.Concat(names, c.extra), epoch.Add(c.age)
			got := decide(c.m, needed, c.settled, now)
			if got != c.want {
				t.Fatalf("got %+v, want %+v", got, c.want)
			}
			m, err := c.m.apply(got, needed, now)
			if err != nil || !m.canSign(now) || !m.trusts(m.leaf, needed, now) {
				t.Errorf("the plan does not lead to a working CA and leaf (error: %v)", err)
			}
		})
	}
}

func TestRenewalKeepsNamesWithoutConfiguration(t *testing.T) {
	m, err := applied(t, material{}, plan{newCA: true, newLeaf: true}, 0).apply(plan{newLeaf: true}, nil, epoch)
	if err != nil || !m.trusts(m.leaf, names, epoch) {
		t.Errorf("the leaf lost its names (error: %v)", err)
	}
}

func TestNames(t *testing.T) {
	config := configuration{&admissionv1.ValidatingWebhookConfiguration{}}
	for _, to := range []admissionv1.WebhookClientConfig{
		{Service: &admissionv1.ServiceReference{Namespace: "ops", Name: "hook"}},
		{URL: new("https://hook.example.:8443/validate")},
		{URL: new("https://[::1]:8443")},
	} {
		config.Webhooks = append(config.Webhooks, admissionv1.ValidatingWebhook{ClientConfig: to})
	}
	if got, want := config.names(), []string{"hook.ops.svc", "hook.example", "::1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
