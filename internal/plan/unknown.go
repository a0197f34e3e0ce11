package plan

import (
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// A resource that could not be compared must not pass a check unseen. Each change of its spec is a risk, unless it is known to be none.

var (
	// harmless fields can have any value. noteSpec judges those among them that steer the operator.
	harmless = []string{
		"adoptionPolicy", "managementPolicy", "deletionPolicy", "sharedWith", "exclusive", "exclusivePolicy", "exclusiveGracePeriod",
		"name", "title", "description", "website", "location", "fullName", "topics", "files", "fileDelivery", "labels", "archived",
		"hasIssues", "hasWiki", "hasProjects", "hasPullRequests", "hasReleases", "hasPackages", "internalTracker", "externalTracker", "externalWiki", "wikiBranch",
		"allowMergeCommits", "allowRebase", "allowRebaseExplicit", "allowSquashMerge", "allowFastForwardOnlyMerge", "allowRebaseUpdate",
		"defaultMergeStyle", "defaultUpdateStyle", "defaultDeleteBranchAfterMerge", "ignoreWhitespaceConflicts",
		"interval", "mirrorInterval", "syncOnCommit", "events", "branchFilter", "contentType", "value", "valueSecretRef", "secretTargets", "rotationPeriod", "gracePeriod",
	}
	// narrowest has the one value of a field that gives nobody anything.
	narrowest = map[string]string{
		"private": "true", "readOnly": "true", "visibility": `"private"`, "admin": "false", "active": "false", "restricted": "true", "prohibitLogin": "true",
		"collaborators": "[]", "teams": "[]", "members": "[]",
	}
)

// judgeBySpec completes a preview whose outcome is unknown.
func judgeBySpec(result *preview.Preview, a *applied) {
	result.Differences = specDifferences(a.before(), a.given)
	removesLabels := problem.RemoveLabels.IsGivenBy(a.obj.GetAnnotations()[v1alpha1.AnnotationAllowDisruptiveUpdate])
	if removesLabels && !a.unchanged {
		result.Notef(diff.DestroysData, "it has consent to remove labels that are in use")
	}
	if a.before() == nil && result.Grants != "" {
		result.Notef(diff.WidensAccess, "it is new, and %s", result.Grants)
		return
	}
	flagged := false
	for i, d := range result.Differences {
		if narrow, has := narrowest[d.Field]; !slices.Contains(harmless, d.Field) && (!has || narrow != string(d.Wants)) {
			result.Differences[i].Risk, flagged = diff.WidensAccess, true
		}
	}
	if flagged {
		result.Notef("", "without a comparison, each change that could widen access counts as a risk")
	}
}
