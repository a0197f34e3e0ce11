package repository

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// maxExpanded is the size of the largest file that is searched for the marker. The client would not take a much larger reply.
const maxExpanded = 4 << 20

var errTooMuchToExpand = fmt.Errorf("the files to change have more than %d MiB together", maxExpanded>>20)

// finishContent puts the description where the server has copied the marker: into the first README, or wherever a template
// has $REPO_DESCRIPTION. It must run while the description still has the marker: after a crash, that is the only sign that it is still to be done.
func (o *object) finishContent(ctx context.Context) error {
	switch spec := o.spec; {
	case !o.isMarked() || o.has.Empty:
		return nil
	case spec.Init != nil:
		return o.finishInit(ctx)
	case spec.FromTemplate != nil:
		return o.finishCopy(ctx)
	default:
		return nil
	}
}

// finishBeforeKeeping commits nothing to a repository that is orphaned, and only ends an exemption that a crash has left.
func (o *object) finishBeforeKeeping(ctx context.Context, policy v1alpha1.DeletionPolicy) error {
	switch {
	case policy != v1alpha1.DeletionOrphan:
		return o.finishContent(ctx)
	case o.isMarked() && o.spec.FromTemplate != nil:
		return o.exempt(ctx, nil)
	default:
		return nil
	}
}

func (o *object) description() string { return ptr.Deref(o.spec.Description, "") }

// unmark reports whether the file had the marker.
func (o *object) unmark(file *forgejo.File) bool {
	mark := []byte(o.req.Marker())
	marked := bytes.Contains(file.Content, mark)
	file.Content = bytes.ReplaceAll(file.Content, mark, []byte(o.description()))
	return marked
}

func (o *object) finishInit(ctx context.Context) error {
	const path = "README.md"
	readme, err := o.req.API().File(ctx, o.has.Owner.Login, o.has.Name, path)
	if problem.IsAbsent(err) || err == nil && !o.unmark(&readme) {
		return nil
	} else if err != nil {
		return err
	}
	err = o.req.Write(ctx, o, diff.Writes(path), forgejo.UpdateFile(o.has.Owner.Login, o.has.Name, path, readme, "Add the description to the README"))
	return o.leaveIfRefused(err, []string{path})
}

// leaveIfRefused keeps a commit that the server will not take from holding up the repository's settings and protections.
func (o *object) leaveIfRefused(err error, paths []string) error {
	if forgejo.StatusOf(err) == 0 || !forgejo.WasRefused(err) || problem.Of(err).Outage {
		return err
	}
	o.req.Event(corev1.EventTypeWarning, "MarkerLeft", "the server refused the commit that puts the description into %s (%v); replace %s there by hand",
		diff.Abridge(paths), err, o.req.Marker())
	return nil
}

func (o *object) finishCopy(ctx context.Context) error {
	edits, err := o.findExpansions(ctx)
	if forgejo.IsTooLarge(err) || errors.Is(err, errTooMuchToExpand) {
		o.req.Event(corev1.EventTypeWarning, "MarkerLeft", "the copy is too large to put the description into (%v); if its files have %s, replace that by hand", err, o.req.Marker())
		return o.exempt(ctx, nil)
	} else if err != nil {
		return err
	}
	var paths []string
	for _, edit := range edits {
		paths = append(paths, edit.FromPath, edit.Path)
	}
	if len(edits) > 0 {
		err = o.exempt(ctx, paths)
		if err == nil {
			err = o.req.Write(ctx, o, diff.Writes("fromTemplate"), forgejo.EditFiles(o.has.Owner.Login, o.has.Name, edits, "Add the description"))
		}
		err = o.leaveIfRefused(err, slices.Compact(paths))
	}
	// A crash may have left an exemption, though there is nothing more to commit.
	return cmp.Or(o.exempt(ctx, nil), err)
}

// findExpansions returns the edits that take the marker out of a copy. It reads only the files that the template does not have as they are.
func (o *object) findExpansions(ctx context.Context) (edits []forgejo.FileEdit, _ error) {
	api, from := o.req.API(), o.spec.FromTemplate
	originals, err := api.Tree(ctx, string(from.Owner), string(from.Name))
	if err != nil && !forgejo.WasRefused(err) && !problem.NameIsFree(err) {
		return nil, err
	}
	copied := map[string]bool{}
	for _, entry := range originals {
		copied[entry.SHA] = true
	}
	entries, err := api.Tree(ctx, o.has.Owner.Login, o.has.Name)
	if err != nil {
		return nil, err
	}
	size := 0
	for _, entry := range entries {
		edit := forgejo.FileEdit{FromPath: entry.Path, Path: o.unmarkPath(entry.Path)}
		moves := edit.Path != edit.FromPath
		if !entry.IsFile() || entry.Size > maxExpanded || copied[entry.SHA] && !moves {
			continue
		}
		if edit.File, err = api.Blob(ctx, o.has.Owner.Login, o.has.Name, entry.SHA); err != nil {
			return nil, err
		}
		// A server that is set to a lower limit shows a large file as empty.
		if whole := int64(len(edit.Content)) == entry.Size; whole && (o.unmark(&edit.File) || moves) {
			edits, size = append(edits, edit), size+int(entry.Size)
		}
		if size > maxExpanded {
			return nil, errTooMuchToExpand
		}
	}
	return edits, nil
}

var unfitForName = regexp.MustCompile(`[[:cntrl:]"*/:<>?\\|]|\.\.`)

// unmarkPath spells the description as Forgejo does in a file's name. Gitea would take a slash in it for a folder.
func (o *object) unmarkPath(path string) string {
	text := strings.TrimSpace(unfitForName.ReplaceAllString(o.description(), "_"))
	names := strings.Split(path, "/")
	for i, name := range names {
		names[i] = cmp.Or(strings.ReplaceAll(name, o.req.Marker(), text), "_")
	}
	return strings.Join(names, "/")
}

// notLiteral matches what may mean more than itself in a protection's list of file patterns.
var notLiteral = regexp.MustCompile(`[^-_./a-zA-Z0-9]`)

// exempt lets commits to just these files past the protections that came from the template, which hold
// for the operator too. The marker sets them off from a rule's own patterns, so no crash can lose those.
func (o *object) exempt(ctx context.Context, paths []string) error {
	if !o.spec.FromTemplate.ProtectedBranch {
		return nil
	}
	rules, err := o.req.API().BranchProtections(ctx, o.has.Owner.Login, o.has.Name)
	if err != nil {
		return err
	}
	divider := ";" + o.req.Marker()
	return problem.Each(rules, func(rule forgejo.BranchProtection) error {
		has := ptr.Deref(rule.UnprotectedFilePatterns, "")
		want, _, _ := strings.Cut(has, divider)
		if len(paths) > 0 {
			want += divider
		}
		for _, path := range paths {
			want += ";" + notLiteral.ReplaceAllString(path, "?")
		}
		if want == has {
			return nil
		}
		edit := forgejo.BranchProtection{RuleName: rule.RuleName, BranchRules: forgejo.BranchRules{UnprotectedFilePatterns: &want}}
		return o.req.Write(ctx, o, diff.Sets("fromTemplate.protectedBranch", want, has), forgejo.EditBranchProtection(o.has.Owner.Login, o.has.Name, edit))
	})
}
