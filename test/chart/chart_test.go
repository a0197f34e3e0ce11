// Package chart tests what the Helm chart renders. test/e2e installs it.
package chart

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

const source = "../../charts/forgefleet"

// readChart returns its files. Reading them also makes go test's cache depend on them.
func readChart(t *testing.T) map[string]string {
	files := map[string]string{}
	if err := fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(source, path))
		files[path] = string(data)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

// render takes the fields of a YAML flow mapping.
func render(t *testing.T, values string) (string, error) {
	readChart(t)
	file := filepath.Join(t.TempDir(), "values.yaml")
	if err := os.WriteFile(file, []byte("{crds: {install: false}, "+values+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	return testenv.Render(t.Context(), "-f", file)
}

func TestNonsenseIsRefusedByName(t *testing.T) {
	for values, name := range map[string]string{
		"shards: 0": "/shards", "shards: 257": "/shards", "shards: many": "/shards", "shard: 8": "'shard'", "replicaCount: -1": "/replicaCount",
		"workers: 0": "/workers", "resyncPeriod: 1d": "/resyncPeriod", "resyncPeriod: 10ms": "resyncPeriod", "kubeAPI: {qps: 0}": "/kubeAPI/qps",
		"lease: {renewDeadline: 1m}": "lease.renewDeadline must be below", "lease: {retryPeriod: 7000ms}": "lease.retryPeriod must be below",
		"pool: {maxDegraded: 101%}": "/pool/maxDegraded", "pool: {objectsPerReplica: 100}, autoscaling: {enabled: true}": "set only one",
		"autoscaling: {minReplicas: 9}": "autoscaling.minReplicas", "terminationGracePeriodSeconds: 5": "terminationGracePeriodSeconds",
		"resources: {limits: {memory: 512}}": "resources.limits.memory", "resources: {limits: {memory: 512m}}": "/resources/limits/memory",
		"resources: {limits: {memory: 100Mi}}": "resources.requests.memory", "image: {repository: 'r.example/ff:1'}": "/image/repository", "image: {tag: 1.0}": "/image/tag",
		"flowControl: {matchingPrecedence: 9000}": "/flowControl/matchingPrecedence", "flowControl: {shares: 0}": "/flowControl/shares",
		"webhook: {existingCertificate: {secretName: a, ca: LS0t}}": "/existingCertificate/ca", "extraEnv: [{name: A, value: 1}]": "/extraEnv/0/value",
		"instance: {url: 'https://a.example'}": "both url and secretName", "instance: {spec: {tenancy: Open}}": "both url and secretName",
		"instance: {url: 'https://a:b@c.example', secretName: a}": "/instance/url", "instance: {url: a.example, secretName: a}": "/instance/url",
		"ports: {health: 8080}": "must differ", "ports: {http: 80}": "'http'", "metrics: {certSecretName: a}": "without metrics.secure",
		"metrics: {serviceMonitor: {tlsConfig: {serverName: a}}}": "without metrics.secure", "global: {imageRegistry: 'https://a'}": "leave out the scheme",
		"instance: {url: 'https://a', secretName: a, spec: {tokenSecretRef: {namespace: b}}}": "instance.secretName",
		"extraVolumes: [{name: ca}]": "the name ca", "extraArgs: [1]": "/extraArgs/0", "serviceAccount: {name: A B}": "/serviceAccount/name",
		"lease: {duration: 3ms, renewDeadline: 2ms, retryPeriod: 1ms}": "at least 1s",
		"webhook: {existingCertificate: {secretName: a}}":              "both secretName and ca", "topologySpreadConstraints: [{maxSkew: 1}]": "topologyKey",
	} {
		if _, err := render(t, values); !strings.Contains(fmt.Sprint(err), name) {
			t.Errorf("%s: got %v, want %q", values, err, name)
		}
	}
}

func TestWhatIsRendered(t *testing.T) {
	const budget, sized = "kind: PodDisruptionBudget", "\n  replicas:"
	for _, tc := range []struct {
		values     string
		has, lacks []string
	}{
		{"", []string{budget, "\n  replicas: 2\n", `value: "483183820"`, "terminationGracePeriodSeconds: 960", "--shutdown-drain=5s"},
			[]string{"caBundle:", "kind: Secret", "kind: ShardPool", "monitoring.coreos.com", "cert-manager.io", "preStop", "kind: NetworkPolicy"}},
		{"", []string{"name: forgefleet-secrets\n  labels", "never listed", "doctor"}, []string{"--instance-spec", "kind: RoleBinding\nmetadata:\n  name: forgefleet-secrets", "tokenreviews", "volumes:"}},
		{"instance: {url: 'https://a.example', secretName: admin, spec: {tenancy: Open, sshKnownHosts: $(POD_IP), tokenSecretRef: {key: pat}}}", []string{"resourceNames: [default]", "instance/default",
			`{\"sshKnownHosts\":\"$$(POD_IP)\",\"tenancy\":\"Open\",\"tokenSecretRef\":{\"key\":\"pat\",\"name\":\"admin\",\"namespace\":\"forgefleet\"},\"url\":\"https://a.example\"}`}, nil},
		{"serviceAccount: {name: own, annotations: {a: b}}", []string{"kind: ServiceAccount\nmetadata:\n  name: \"own\"", "a: b", `serviceAccountName: "own"`, `serviceAccount: {name: "own"`, `"name":"own"`},
			[]string{`"name":"forgefleet"`}},
		{"serviceAccount: {create: false}, rbac: {create: false}", nil, []string{"\nkind: ServiceAccount", "rbac.authorization.k8s.io"}},
		{"rbac: {allSecrets: false}", []string{"name: forgefleet-secrets\n  namespace: \"forgefleet\""}, []string{"never listed"}},
		{"global: {imageRegistry: 'mirror.example:5000/hub/'}", []string{`"mirror.example:5000/hub/forgefleet/forgefleet:0.1.0"`}, []string{"ghcr.io"}},
		{"global: {imageRegistry: mirror.example}, image: {repository: team/ff}", []string{`"mirror.example/team/ff:0.1.0"`}, nil},
		{"hostNetwork: true, ports: {metrics: 19080, webhook: 19443}", []string{"ClusterFirstWithHostNet", "maxSurge: 0", "address=:19080", "port: 19080", "targetPort: 19443", "address=:8081"}, []string{"8080", " 9443"}},
		{"metrics: {secure: true, certSecretName: mine, serviceMonitor: {enabled: true, relabelings: [{targetLabel: a}], metricRelabelings: [{action: drop}]}}",
			[]string{"--metrics-secure", "--metrics-cert-dir", "secretName: mine", "tokenreviews", "forgefleet-metrics-reader", "scheme: https", "- targetLabel: a", "- action: drop"}, nil},
		{"flowControl: {enabled: false}", nil, []string{"flowcontrol"}},
		{"flowControl: {priorityLevel: leader-election}", []string{`{name: "leader-election"}`}, []string{"kind: PriorityLevelConfiguration"}},
		{"replicaCount: 1", nil, []string{budget}},
		{"autoscaling: {enabled: true}", []string{budget, "kind: HorizontalPodAutoscaler", "--autoscaled"}, []string{sized, "deployments/scale"}},
		{"pool: {objectsPerReplica: 1000000, maxDegraded: 25%}", []string{budget, "objectsPerReplica: 1000000\n", "maxDegraded: 25%\n"}, []string{sized}},
		{"pool: {objectsPerReplica: 100, warm: 0, maxDegraded: 0}", []string{"maxDegraded: 0\n"}, []string{budget}},
		{"resources: {limits: {memory: 1.5Gi}}", []string{`value: "1449551462"`}, nil},
		{"resources: null", nil, []string{"GOMEMLIMIT"}},
		{"extraEnv: [{name: GOMEMLIMIT, value: 1GiB}]", []string{"1GiB"}, []string{"483183820"}},
		{"image: {repository: 'r.example:5000/ff', tag: '1.0'}", []string{`"r.example:5000/ff:1.0"`}, nil},
		{"shutdown: {preStopSleepSeconds: 3}", []string{"preStop: {sleep: {seconds: 3}}"}, nil},
		{"webhook: {enabled: false}", nil, []string{"forgefleet-webhook", "--webhook", "validatingwebhook", "kind: MutatingWebhookConfiguration"}},
		{"webhook: {certManager: {enabled: true}}", []string{"kind: Issuer", "inject-ca-from: forgefleet/forgefleet-webhook", "--webhook-cert-dir"}, []string{"validatingwebhookconfigurations]"}},
		{"webhook: {existingCertificate: {secretName: mine, ca: '-----BEGIN CERTIFICATE-----'}}", []string{"secretName: mine", "caBundle: LS0t"}, []string{"cert-manager.io"}},
		{"networkPolicy: {enabled: true, egress: [{}]}", []string{"policyTypes: [Ingress, Egress]", "[{port: peer}]\n      from:", "[{port: peer}]\n      to:"}, nil},
		{"rbac: {secretNamespaces: [team-a]}", []string{"name: forgefleet-secrets\n  namespace: \"team-a\"", "name: forgefleet-secrets\n  namespace: \"forgefleet\""}, []string{"never listed"}},
		{"metrics: {serviceMonitor: {enabled: true, labels: {release: a}}, prometheusRule: {enabled: true, runbookURL: 'https://wiki.example'}, dashboards: {enabled: true}}",
			[]string{"release: a", "https://wiki.example#forgefleetabsent", `grafana_dashboard: "1"`, "forgefleet-shards.json", "forgefleet-overview.json"}, nil},
	} {
		manifests, err := render(t, tc.values)
		again, _ := render(t, tc.values)
		if err != nil || again != manifests {
			t.Errorf("%s: two renderings differ, or %v", tc.values, err)
		}
		for _, text := range append(tc.has, tc.lacks...) {
			if has := strings.Contains(manifests, text); has != strings.Contains(strings.Join(tc.has, "\x00"), text) {
				t.Errorf("%s: is %q there? %v", tc.values, text, has)
			}
		}
	}
}

func TestPod(t *testing.T) {
	manifests, err := render(t, `extraArgs: [--workers=3], extraEnvFrom: [{secretRef: {name: proxy}}], caConfigMap: {name: roots},
        extraVolumes: [{name: own, emptyDir: {}}], extraVolumeMounts: [{name: own, mountPath: /own}], priorityClassName: high, podLabels: {app.kubernetes.io/name: other, team: a}, topologySpreadConstraints: [
        {topologyKey: a, maxSkew: 1, whenUnsatisfiable: DoNotSchedule},
        {topologyKey: b, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {own: selector}}}]`)
	if err != nil {
		t.Fatal(err)
	}
	_, manifest, _ := strings.Cut(manifests, "templates/deployment.yaml\n")
	manifest, _, _ = strings.Cut(manifest, "\n---\n")
	var deployment appsv1.Deployment
	if err := yaml.UnmarshalStrict([]byte(manifest), &deployment); err != nil {
		t.Fatal(err)
	}
	pod := deployment.Spec.Template
	got := fmt.Sprintln(pod.Spec.PriorityClassName, pod.Labels["app.kubernetes.io/name"], pod.Labels["team"], pod.Spec.Containers[0].Resources.Limits.Cpu().IsZero(),
		pod.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels, pod.Spec.TopologySpreadConstraints[1].LabelSelector.MatchLabels)
	if want := "high forgefleet a true map[app.kubernetes.io/name:forgefleet] map[own:selector]\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	c, volumes := pod.Spec.Containers[0], pod.Spec.Volumes
	got = fmt.Sprintln(c.Args[len(c.Args)-1], c.EnvFrom[0].SecretRef.Name, c.Env[len(c.Env)-1].Value, c.VolumeMounts[0].MountPath, c.VolumeMounts[1].MountPath, volumes[0].Name, volumes[1].ConfigMap.Name)
	if want := "--workers=3 proxy /etc/forgefleet/ca /own /etc/forgefleet/ca own roots\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryObjectHasTheCommonLabels(t *testing.T) {
	readChart(t)
	manifests, err := testenv.Render(t.Context(), "--set", `commonLabels.team=a,commonLabels.app\.kubernetes\.io/name=other,networkPolicy.enabled=true,webhook.certManager.enabled=true,`+
		"autoscaling.enabled=true,rbac.allSecrets=false,metrics.secure=true,metrics.serviceMonitor.enabled=true,metrics.prometheusRule.enabled=true,metrics.dashboards.enabled=true")
	if err != nil {
		t.Fatal(err)
	}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var obj metav1.PartialObjectMetadata
		if err := yaml.Unmarshal([]byte(document), &obj); err != nil || obj.Labels["team"] != "a" || obj.Labels["app.kubernetes.io/name"] == "other" {
			t.Errorf("%s %s has the labels %v (%v)", obj.Kind, obj.Name, obj.Labels, err)
		}
	}
}

// An upgrade with --reuse-values lacks the values that are newer than the release.
func TestTemplatesRepeatTheDefaultsOfNewerValues(t *testing.T) {
	want, err := render(t, "")
	got, errOld := render(t, "flowControl: null, instance: null, global: null, commonLabels: null, extraEnvFrom: null, extraArgs: null, extraVolumes: null, extraVolumeMounts: null, "+
		"caConfigMap: null, hostNetwork: null, ports: null, serviceAccount: null, rbac: {create: null, allSecrets: null}, metrics: {secure: null, certSecretName: null}")
	if diff := cmp.Diff(want, got); err != nil || errOld != nil || diff != "" {
		t.Error(err, errOld, diff)
	}
}

func TestEveryCRDSurvivesAnUninstallAndAPrune(t *testing.T) {
	readChart(t)
	manifests, err := testenv.Render(t.Context(), "-s", "templates/crds.yaml")
	for _, text := range []string{"\nkind: CustomResourceDefinition\n", "helm.sh/resource-policy: keep", "Prune=false,Delete=false"} {
		if n := strings.Count(manifests, text); n != len(operator.Kinds()) {
			t.Errorf("%q is there %d times (%v)", text, n, err)
		}
	}
}

func TestEveryAlertHasARunbookEntry(t *testing.T) {
	runbook, err := os.ReadFile("../../docs/monitoring.md")
	if err != nil {
		t.Fatal(err)
	}
	rules := readChart(t)["alerts/rules.yaml"]
	alerts := regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(rules, -1)
	for _, alert := range alerts {
		if !strings.Contains(string(runbook), "# "+alert[1]+"\n") || !strings.Contains(rules, "monitoring.md#"+strings.ToLower(alert[1])) {
			t.Errorf("%s has no entry, or no link to it", alert[1])
		}
	}
	if len(alerts) != 14 || strings.Count(rules, "severity: critical") != 5 {
		t.Errorf("there are %d alerts, or not five critical ones", len(alerts))
	}
}
