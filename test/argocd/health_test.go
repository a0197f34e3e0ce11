// Package argocd tests the health checks in examples/argocd, in the interpreter that Argo CD uses.
package argocd

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
)

const keyPrefix = "resource.customizations.health."

type (
	object = map[string]any
	health struct{ Status, Message string }
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scripts returns the health checks by their keys in argocd-cm.
func scripts(t *testing.T) map[string]string {
	t.Helper()
	data, err := os.ReadFile("../../examples/argocd/health.yaml")
	check(t, err)
	var patch struct{ Data map[string]string }
	check(t, yaml.Unmarshal(data, &patch))
	return patch.Data
}

// assess runs a check with no more than Argo CD opens by default: there is no string or math library.
func assess(t *testing.T, script string, obj object) health {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable} {
		check(t, state.CallByParam(lua.P{Fn: state.NewFunction(open), Protect: true}))
	}
	state.SetGlobal("obj", toLua(state, obj))
	check(t, state.DoString(script))
	result, ok := state.Get(-1).(*lua.LTable)
	if !ok {
		t.Fatalf("the check returned %v, not a table", state.Get(-1))
	}
	return health{result.RawGetString("status").String(), result.RawGetString("message").String()}
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case int:
		return lua.LNumber(value)
	case []object:
		table := state.NewTable()
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case object:
		table := state.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
		return table
	}
	return lua.LNil
}

func TestEveryKindHasACheck(t *testing.T) {
	var want []string
	for document := range strings.SplitSeq(strings.TrimPrefix(string(crds.YAML()), "---\n"), "\n---\n") {
		var crd struct {
			Spec struct {
				Group string
				Names struct{ Kind string }
			}
		}
		check(t, yaml.Unmarshal([]byte(document), &crd))
		want = append(want, keyPrefix+crd.Spec.Group+"_"+crd.Spec.Names.Kind)
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(scripts(t)))); diff != "" {
		t.Errorf("the keys of examples/argocd/health.yaml (-want +got):\n%s", diff)
	}
}

func TestHealth(t *testing.T) {
	const current, earlier = 2, 1
	status := func(generation int, conditions ...object) object {
		return object{"observedGeneration": generation, "conditions": conditions}
	}
	ready := func(generation int, status, reason string) object {
		return object{"type": v1alpha1.ConditionReady, "status": status, "reason": reason, "message": "from Ready", "observedGeneration": generation}
	}
	other := func(conditionType, status string) object {
		return object{"type": conditionType, "status": status, "message": "from " + conditionType}
	}
	stalled, reconciling := other(v1alpha1.ConditionStalled, "True"), other(v1alpha1.ConditionReconciling, "True")
	unobserved := health{"Progressing", "waiting for forgefleet to observe the current spec"}
	progressing := health{"Progressing", "from Ready"}
	degraded := health{"Degraded", "from Ready"}
	suspended := health{"Suspended", "from Ready"}

	checks := scripts(t)
	for name, c := range map[string]struct {
		status any
		want   health
	}{
		"no status":          {nil, unobserved},
		"empty status":       {object{}, unobserved},
		"not yet seen":       {object{"observedGeneration": -1}, unobserved},
		"no conditions":      {object{"observedGeneration": current}, unobserved},
		"empty conditions":   {status(current), unobserved},
		"no Ready condition": {status(current, reconciling), unobserved},

		"edited while ready":   {status(earlier, ready(earlier, "True", v1alpha1.ReasonReady)), unobserved},
		"edited while stalled": {status(earlier, ready(earlier, "False", v1alpha1.ReasonInvalidSpec), stalled), unobserved},
		"edited while paused":  {status(earlier, ready(earlier, "False", v1alpha1.ReasonPaused)), unobserved},
		"only status is stale": {status(earlier, ready(current, "True", v1alpha1.ReasonReady)), unobserved},
		"only Ready is stale":  {status(current, ready(earlier, "True", v1alpha1.ReasonReady)), unobserved},

		"ready": {status(current, ready(current, "True", v1alpha1.ReasonReady)), health{"Healthy", "from Ready"}},
		"ready without a message": {
			status(current, object{"type": v1alpha1.ConditionReady, "status": "True", "observedGeneration": current}), health{"Healthy", ""},
		},

		"paused":             {status(current, ready(current, "False", v1alpha1.ReasonPaused)), suspended},
		"paused and stalled": {status(current, ready(current, "False", v1alpha1.ReasonPaused), stalled), suspended},

		"stalled":              {status(current, ready(current, "False", v1alpha1.ReasonInvalidSpec), stalled), degraded},
		"Stalled listed first": {status(current, stalled, ready(current, "False", v1alpha1.ReasonForbidden)), degraded},

		"Stalled is false": {status(current, ready(current, "False", v1alpha1.ReasonProgressing), other(v1alpha1.ConditionStalled, "False")), progressing},
		"retrying":         {status(current, ready(current, "False", v1alpha1.ReasonInstanceUnreachable), reconciling), progressing},
		"resharding":       {status(current, ready(current, "False", v1alpha1.ReasonResharding), reconciling), progressing},
		"Ready is unknown": {status(current, ready(current, "Unknown", v1alpha1.ReasonProgressing)), progressing},
	} {
		t.Run(name, func(t *testing.T) {
			obj := object{"metadata": object{"generation": current}, "status": c.status}
			for key, script := range checks {
				if got := assess(t, script, obj); got != c.want {
					t.Errorf("%s: got %+v, want %+v", strings.TrimPrefix(key, keyPrefix), got, c.want)
				}
			}
		})
	}
}
