package plan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/printable"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// An impactTally adds up what one standard would do.
type impactTally struct {
	Standard
	// was is the standard before the change, or nil.
	was *standard.Standard
	// seen has the repositories that have been counted. The keys of the other two have no count.
	seen                map[string]bool
	changes, violations map[Counted]int
}

func (t *impactTally) add(name string, repo *v1alpha1.ForgejoRepository, impact managed.Impact) {
	s := slices.Concat(impact.Active(), impact.Paused).Named(name)
	excepted := slices.ContainsFunc(impact.Exemptions, func(e standard.Exemption) bool { return e.Standard.Name == name })
	key := fmt.Sprint(repo.Spec.InstanceRef.Name, " ", cmp.Or(repo.Status.ID, standard.GeneratedFor(repo).ID))
	matched := t.was != nil && t.was.MatchesName(repo.Status.RemoteName)
	if s == nil && !excepted && !matched || t.seen[key] {
		return
	}
	t.seen[key] = true
	switch {
	case s == nil && !excepted:
	case excepted:
		t.Excepted++
	case standard.IsGenerated(repo):
		t.Undeclared++
		fallthrough
	default:
		t.Matched++
	}
	if impact.Failure != "" {
		t.Failed++
	}
	// An exception lets the resource's own spec undo what the standard has done.
	changes := sets.New[Counted]()
	for _, d := range impact.Differences {
		// Another standard may have its way where this one has overridden or contested it.
		yields := matched && t.was.HasSayIn(d.Field) && impact.HasSayIn(d.Field)
		if excepted || yields || impact.Enforced.Named(name) != nil && s.HasSayIn(d.Field) {
			changes.Insert(Counted{Text: d.Explain(describeChange(d)), Risk: d.Risk})
		}
	}
	if len(changes) > 0 {
		t.Changing++
	}
	for change := range changes {
		t.changes[change]++
	}
	for _, verdict := range impact.Verdicts {
		if verdict.Standard.Name != name || verdict.State != standard.Violating {
			continue
		}
		t.Violating++
		for _, text := range verdict.Problems() {
			t.violations[Counted{Text: text}]++
		}
	}
}

// describeChange leaves out what the server has.
func describeChange(d diff.Difference) string {
	switch {
	case d.Has == nil && d.Wants == nil:
		return d.Field
	case d.Wants == nil:
		return d.Field + ": remove an entry"
	case d.Has == nil:
		return d.Field + ": add " + printable.JSON(d.Wants)
	default:
		return d.Field + " → " + printable.JSON(d.Wants)
	}
}

func mostCommonFirst(counts map[Counted]int) (all []Counted) {
	for counted, n := range counts {
		counted.Repositories = n
		all = append(all, counted)
	}
	slices.SortFunc(all, func(a, b Counted) int {
		return cmp.Or(cmp.Compare(b.Repositories, a.Repositories), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Risk, b.Risk))
	})
	return all
}

// enforcedBefore returns the standard as it was, or nil if it was not enforced.
func enforcedBefore(a *applied) *v1alpha1.ForgejoRepositoryStandard {
	was, _ := a.before().(*v1alpha1.ForgejoRepositoryStandard)
	if a.deleted {
		was = a.obj.(*v1alpha1.ForgejoRepositoryStandard)
	}
	if was == nil || was.Spec.Mode != v1alpha1.StandardEnforce {
		return nil
	}
	return was
}

func (p *planner) addStandard(a *applied, t *impactTally) {
	result, is := t.Standard, a.obj.(*v1alpha1.ForgejoRepositoryStandard)
	result.Source, result.Changes, result.Violations = a.source(), mostCommonFirst(t.changes), mostCommonFirst(t.violations)
	if !a.deleted {
		result.Mode = is.Spec.Mode
	}
	p.result.Standards = append(p.result.Standards, result)
	for _, change := range result.Changes {
		if change.Risk != "" {
			p.addRisk(a, change.Risk, "%s, in %d of the repositories", change.Text, change.Repositories)
		}
	}
	switch was := enforcedBefore(a); {
	case was == nil:
	case a.deleted || is.Spec.Mode != v1alpha1.StandardEnforce || standard.IsPaused(is) && !standard.IsPaused(was):
		p.addRisk(a, diff.WidensAccess, "it is no longer enforced; what it has done stays until somebody or another standard changes it")
	case !equality.Semantic.DeepEqual(was.Spec.Match, is.Spec.Match) || !equality.Semantic.DeepEqual(was.Spec.Except, is.Spec.Except) || was.Spec.Undeclared.Policy != is.Spec.Undeclared.Policy:
		p.addRisk(a, diff.WidensAccess, "it may be enforced on fewer repositories, since its match, its exceptions or its policy for undeclared ones differ")
	}
}
