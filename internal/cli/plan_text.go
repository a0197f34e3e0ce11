package cli

import (
	"fmt"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/printable"
)

func tally(result *plan.Result) map[preview.Action]int {
	n := map[preview.Action]int{}
	for _, r := range result.Resources {
		n[r.Action]++
	}
	return n
}

var signs = map[preview.Action]string{
	preview.ActionCreate: "+", preview.ActionChange: "~", preview.ActionDelete: "-", preview.ActionRefuse: "!",
	preview.ActionWait: "?", preview.ActionFail: "x", preview.ActionUnknown: "#", preview.ActionNone: "=",
}

var deletionVerbs = map[v1alpha1.DeletionPolicy]string{
	v1alpha1.DeletionOrphan: "stop managing", v1alpha1.DeletionDelete: "delete", v1alpha1.DeletionArchive: "archive", v1alpha1.DeletionDeactivate: "deactivate",
}

var riskHeadings = []struct {
	risk diff.Risk
	text string
}{{diff.DestroysData, "Destroys data"}, {diff.WidensAccess, "Widens access"}}

func printPlan(out *lines, result *plan.Result) {
	printResources(out, result)
	for _, heading := range riskHeadings {
		risks := describeRisks(result, heading.risk)
		if len(risks) == 0 {
			continue
		}
		out.addf("%s:", heading.text)
		for _, risk := range risks {
			out.addf("  %s", risk)
		}
		out.addBlank()
	}
	for _, warning := range result.Warnings {
		out.addf("Note: %s.", warning)
	}
	out.addf("%s.", summarize(result))
}

func printStandard(out *lines, s plan.Standard) {
	sign := signs[preview.ActionNone]
	if s.Changing > 0 {
		sign = signs[preview.ActionChange]
	}
	switch {
	case s.Mode == "" && s.Changing == 0:
		out.addf("- delete a standard, which changes nothing on the server (%s)", describeSource(s.Source))
	case s.Mode == "":
		out.addf("- delete a standard, after which others would change %s (%s)", count(s.Changing, "repository"), describeSource(s.Source))
	default:
		out.addf("%s %s %s, of which %d undeclared: %d would change (%s)", sign, strings.ToLower(string(s.Mode)), count(s.Matched, "repository"), s.Undeclared, s.Changing, describeSource(s.Source))
	}
	for _, change := range s.Changes {
		out.addf("    %s, in %d%s", change.Text, change.Repositories, map[diff.Risk]string{diff.WidensAccess: " (widens access)", diff.DestroysData: " (destroys data)"}[change.Risk])
	}
	if s.Violating > 0 {
		out.addf("    not in line today: %s", count(s.Violating, "repository"))
	}
	for _, violation := range s.Violations {
		out.addf("      %s, in %d", violation.Text, violation.Repositories)
	}
	if s.Excepted > 0 {
		out.addf("    excepted: %s", count(s.Excepted, "repository"))
	}
	if s.Failed > 0 {
		out.addf("    could not be compared: %s", count(s.Failed, "repository"))
	}
	out.addBlank()
}

func printResources(out *lines, result *plan.Result) {
	for _, s := range result.Standards {
		printStandard(out, s)
	}
	for _, r := range result.Resources {
		if r.Action == preview.ActionNone && len(r.Notes) == 0 {
			continue
		}
		out.addf("%s %s %s   (%s)", signs[r.Action], verb(r), r.Object, describeSource(r.Source))
		for _, d := range r.Differences {
			out.addf("    %s: %s", d.Field, describe(d, r.Preview))
		}
		switch {
		case r.Reason != "":
			out.addf("    %s: %s", r.Reason, r.Message)
		case r.HandedTo != "":
			out.addf("    %s takes it over, and nothing changes on the server", r.HandedTo)
		case r.Action == preview.ActionChange && len(r.Differences) == 0:
			out.addf("    a former or duplicate object would be removed")
		}
		for _, note := range r.Notes {
			out.addf("    note: %s", note.Text)
		}
		out.addBlank()
	}
}

func verb(r plan.Resource) string {
	action := string(r.Action)
	switch {
	case r.HandedTo != "":
		return "hand over"
	case r.Action == preview.ActionDelete:
		return deletionVerbs[r.DeletionPolicy]
	case r.Action == preview.ActionUnknown:
		return "cannot compare"
	case r.Action == preview.ActionNone:
		action = "keep"
	case r.Replaces:
		action = "replace"
	}
	if r.Adopts {
		return "adopt and " + action
	}
	return action
}

func describeSource(s plan.Source) string {
	text := s.Kind + " " + strings.TrimPrefix(s.Namespace+"/"+s.Name, "/")
	if s.File != "" {
		text += fmt.Sprintf(", %s:%d", s.File, s.Line)
	}
	return text
}

func describeRisks(result *plan.Result, of diff.Risk) (all []string) {
	for _, risk := range result.Risks {
		if risk.Risk != of {
			continue
		}
		text := risk.Text
		if d := risk.Difference; d != nil {
			text = d.Explain(d.Field + ": " + describe(*d, preview.Preview{Concealed: risk.Concealed}))
		}
		all = append(all, fmt.Sprintf("%s   (%s)", strings.TrimPrefix(risk.Object+": "+text, ": "), describeSource(risk.Source)))
	}
	return all
}

// summarize has only numbers and words of its own.
func summarize(result *plan.Result) (summary string) {
	n, adopted := tally(result), 0
	for _, r := range result.Resources {
		if r.Adopts {
			adopted++
		}
	}
	var standards []string
	for _, s := range result.Standards {
		standards = append(standards, count(s.Changing, "repository"))
	}
	byStandards := fmt.Sprintf("%s would change %s", count(len(standards), "standard"), strings.Join(standards, " and "))
	switch same := n[preview.ActionNone]; {
	case len(result.Resources) == 0 && len(standards) > 0:
		summary, standards = byStandards, nil
	case len(result.Resources) == 0 && result.Skipped > 0:
		summary = "No changes"
	case len(result.Resources) == 0:
		summary = "Nothing was compared: no resource here stands for an object on a server"
	case same == len(result.Resources):
		summary = "No changes: the server matches " + count(same, "resource")
		if len(standards) > 0 {
			summary = count(same, "resource") + " unchanged"
		}
	default:
		summary = fmt.Sprintf("%d to create, %d to change, %d refused, %d waiting, %d unchanged",
			n[preview.ActionCreate], n[preview.ActionChange], n[preview.ActionRefuse], n[preview.ActionWait], same)
	}
	for _, more := range []struct {
		number int
		text   string
	}{
		{n[preview.ActionDelete], count(n[preview.ActionDelete], "resource") + " to delete"},
		{n[preview.ActionFail], fmt.Sprint(n[preview.ActionFail], " failed")},
		{n[preview.ActionUnknown], fmt.Sprint(n[preview.ActionUnknown], " could not be compared with your rights")},
		{len(standards), byStandards},
		{adopted, fmt.Sprint(adopted, " would be adopted")},
		{result.Skipped, count(result.Skipped, "resource") + " as in the base"},
		{result.Ignored, count(result.Ignored, "object") + " of other kinds ignored"},
	} {
		if more.number > 0 {
			summary += "; " + more.text
		}
	}
	return summary
}

func describe(d diff.Difference, of preview.Preview) string {
	switch {
	case d.Has == nil && d.Wants == nil:
		return "(not shown)"
	case of.Action == preview.ActionCreate, d.Has == nil && of.Action == preview.ActionUnknown:
		return printable.JSON(d.Wants)
	case of.Concealed:
		return "(not shown) → " + printable.JSON(d.Wants)
	case d.Has == nil:
		return "add " + printable.JSON(d.Wants)
	case d.Wants == nil:
		return "remove " + printable.JSON(d.Has)
	default:
		return printable.JSON(d.Has) + " → " + printable.JSON(d.Wants)
	}
}
