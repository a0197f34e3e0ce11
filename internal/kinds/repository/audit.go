package repository

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/issuelabel"
	"github.com/forgefleet/forgefleet/internal/pattern"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// An audit compares a repository with what one standard requires. It does so for an enforced standard
// too, so that compliance is judged by what the server has, and not by what was sent.
type audit struct {
	// object is stripped of its resource, and has the standard's requirements for a spec.
	*object
	// created are the files that only had to be added once, and have been.
	created []v1alpha1.FilePath
	// paths are those of all standards' files, which are looked up together.
	paths []string
	// lacking are the fields in which the repository falls short.
	lacking []string
}

// Audit implements [managed.Standardized].
func (o *object) Audit(ctx context.Context) (violations []v1alpha1.StandardViolation, err error) {
	standards := o.req.Standards()
	if len(standards.Active()) == 0 {
		return nil, nil
	}
	if o.ownerKind, err = remote.KindOfOwner(ctx, o.req.API(), o.has, cmp.Or(o.Identity().Parent(), o.obj.Status.Parent)); err != nil {
		return nil, err
	}
	a := &audit{object: o.stripped()}
	defer func() { o.read = a.read }()
	for _, status := range []*v1alpha1.FilesStatus{o.obj.Status.Files, a.obj.Status.Files} {
		a.created = append(a.created, ptr.Deref(status, v1alpha1.FilesStatus{}).Created...)
	}
	for _, s := range standards.Active() {
		for _, file := range slices.DeleteFunc(slices.Clone(s.Spec.Required.Files), a.wasCreated) {
			a.paths = append(a.paths, string(file.Path))
		}
	}
	for _, s := range standards.Active() {
		a.use(standard.RequiredBy(s, a.facts()))
		a.lacking = nil
		a.checkSettings()
		for _, check := range []func(context.Context) error{a.checkTeams, a.checkBranches, a.checkTags, a.checkLabels, a.checkFiles} {
			if err := check(ctx); err != nil {
				return nil, err
			}
		}
		for _, field := range a.lacking {
			violations = append(violations, v1alpha1.StandardViolation{Standard: s.Name, Field: field})
		}
	}
	return violations, nil
}

func (a *audit) lacks(list, key string) { a.lacking = append(a.lacking, standard.Entry(list, key)) }

func (a *audit) checkSettings() {
	if !a.req.Compares(settingsPiece) {
		return
	}
	_, d := a.compareSettings()
	fields := slices.DeleteFunc(d, diff.Item.Unreadable).Fields()
	for _, unmet := range a.unmetFields() {
		fields = append(fields, unmet.field)
	}
	a.lacking = slices.DeleteFunc(fields, func(field string) bool { return a.effective.Requirer(field) == "" })
}

func (a *audit) checkTeams(ctx context.Context) error {
	if a.teams == nil || !a.req.Compares(teamsPiece) {
		return nil
	}
	linked, err := a.linkedTeams(ctx)
	for _, entry := range a.teams.Entries {
		if !slices.ContainsFunc(linked, func(team forgejo.Team) bool { return entry.Is(asAccount(team)) }) {
			a.lacks(standard.Teams, entry.Name())
		}
	}
	return err
}

func (a *audit) checkBranches(ctx context.Context) error {
	if len(a.effective.Protections) == 0 || !a.req.Compares(protectionsPiece) {
		return nil
	}
	a.patterns.Refill()
	// A default branch that is required and does not exist yet governs nothing.
	a.spec.DefaultBranch = nil
	c := branchChanges{repo: a.object}
	if err := c.readStored(ctx); err != nil {
		return err
	}
	required, err := a.readRequired(ctx)
	if err != nil {
		return err
	}
	for _, rule := range required {
		if err := a.checkGovernors(ctx, rule, c.stored); err != nil {
			return err
		}
	}
	return nil
}

// checkGovernors looks at each of the server's rules that may govern one of a required protection's branches.
func (a *audit) checkGovernors(ctx context.Context, required placedRule, stored []*storedRule) error {
	var governed []pattern.Branches
	for _, has := range stored {
		if !has.branches.MayGovern(required.branches[0]) {
			continue
		}
		// A rule that has only some of the branches is named, since the required one may be there and in order.
		named := string(required.requiredAs)
		if !required.branches[0].Within([]pattern.Branches{has.branches}) {
			named = digest.Shorten(has.name)
		}
		change, err := a.compareBranchSettings(ctx, a.allowListComparer(), emptyRule(named), string(required.RuleName), has.settings)
		if err != nil {
			return err
		}
		a.lacking, governed = append(a.lacking, change.fields.Fields()...), append(governed, has.branches)
		if change.unmet != nil || a.patterns.Spent() {
			break
		}
		if required.branches[0].Within(governed) {
			return nil
		}
	}
	a.lacks(branchField, string(required.requiredAs))
	return nil //nolint:nilerr // A rule that cannot be met is a violation, and no failure of the audit.
}

func (a *audit) checkTags(ctx context.Context) error {
	if a.spec.TagProtections == nil || !a.req.Compares(protectionsPiece) {
		return nil
	}
	changes, err := a.compareTagRules(ctx)
	for _, change := range changes.wanted {
		if change.fields.Differs() {
			a.lacks(tagField, change.edit.NamePattern)
		}
	}
	if changes.unmet != nil {
		a.lacking = append(a.lacking, tagField)
	}
	return err
}

func (a *audit) checkLabels(ctx context.Context) error {
	if a.spec.Labels == nil || !a.req.Compares(labelsPiece) {
		return nil
	}
	all, err := a.labels(ctx)
	for _, label := range *a.spec.Labels {
		if !issuelabel.IsAmong(label, all) {
			a.lacks(standard.Labels, strings.ToLower(label.Name))
		}
	}
	return err
}

func (a *audit) wasCreated(file v1alpha1.RepositoryFile) bool {
	return file.Policy == v1alpha1.FileCreate && slices.Contains(a.created, file.Path)
}

func (a *audit) checkFiles(ctx context.Context) error {
	files := slices.DeleteFunc(slices.Clone(ptr.Deref(a.spec.Files, nil)), a.wasCreated)
	if len(files) == 0 || !a.req.Compares(filesPiece) {
		return nil
	}
	branch, err := a.branch(ctx, a.has.DefaultBranch)
	if err != nil && !problem.IsAbsent(err) {
		return err
	}
	known := a.read.files
	if commit := branch.Commit.ID; commit == "" {
		known = lookup{}
	} else if known.commit != commit || slices.ContainsFunc(a.paths, func(path string) bool { return !slices.Contains(known.paths, path) }) {
		if known.found, err = a.filesAt(ctx, "audit", commit, a.paths); err != nil {
			return err
		}
	}
	for _, file := range files {
		has := known.found[string(file.Path)]
		if has.Path != string(file.Path) || file.Policy != v1alpha1.FileCreate && has.SHA != blobSHA(file.Content, branch.Commit.ID) {
			a.lacks(standard.Files, string(file.Path))
		}
	}
	return nil
}
