package simulated

import (
	"regexp"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

func (s *Server) labelRoutes() map[string]handler {
	all := map[string]handler{
		"POST " + repoPath + "/issues": decoding(createIssue),
		"GET " + repoPath + "/issues":  listIssues,
		"GET /repos/issues/search":     s.searchIssues,
	}
	for _, parent := range []string{repoPath, "/orgs/{org}"} {
		all["GET "+parent+"/labels"] = func(r *request) *reply { return page(r, r.attachments().labels, itself) }
		all["POST "+parent+"/labels"] = decoding(s.createLabel)
		all["PATCH "+parent+"/labels/{id}"] = decoding(editLabel)
		all["DELETE "+parent+"/labels/{id}"] = deleteLabel
	}
	return all
}

var labelColor = regexp.MustCompile(`^#?[0-9a-fA-F]{6}$`)

func plainColor(color string) string { return strings.ToLower(strings.TrimPrefix(color, "#")) }

func (s *Server) createLabel(r *request, in forgejo.LabelSettings) *reply {
	if in.Name == "" || !labelColor.MatchString(in.Color) {
		return invalid("a label needs a name and a colour")
	}
	in.Color, in.Archived = plainColor(in.Color), in.Archived && r.repo != nil
	label := forgejo.Label{ID: s.nextID(), LabelSettings: in}
	r.attachments().labels = append(r.attachments().labels, label)
	return created(label)
}

func (r *request) labelIndex() int {
	return slices.IndexFunc(r.attachments().labels, func(label forgejo.Label) bool { return label.ID == r.number("id") })
}

func editLabel(r *request, in forgejo.LabelSettings) *reply {
	if r.labelIndex() < 0 {
		return notFound()
	}
	label := &r.attachments().labels[r.labelIndex()]
	overlay(r, &label.LabelSettings)
	label.Color, label.Archived = plainColor(label.Color), in.Archived
	return ok(label)
}

func deleteLabel(r *request) *reply {
	deleteAt(&r.attachments().labels, r.labelIndex())
	return done()
}

type newIssue struct {
	Labels []int64 `json:"labels"`
}

func createIssue(r *request, in newIssue) *reply {
	r.repo.details().issues = append(r.repo.details().issues, &issue{labels: in.Labels})
	return created(struct{}{})
}

type shownIssue struct {
	Labels []forgejo.Label `json:"labels"`
}

// issuesOf leaves out the labels that have been deleted.
func issuesOf(owner *account, repo *repository) []shownIssue {
	return views(repo.details().issues, func(i *issue) shownIssue {
		usable := slices.Concat(repo.details().labels, owner.labels)
		return shownIssue{slices.DeleteFunc(usable, func(label forgejo.Label) bool { return !slices.Contains(i.labels, label.ID) })}
	})
}

func (r *request) filtersBy(label forgejo.Label) bool {
	return slices.Contains(strings.Split(r.URL.Query().Get("labels"), ","), label.Name)
}

// listIssues has those with every label that has one of the names. As on Forgejo, the organization's labels count too.
func listIssues(r *request) *reply {
	found := issuesOf(r.account, r.repo)
	if !r.repo.HasIssues || r.repo.details().units.externalTracker != nil {
		found = nil
	}
	for _, label := range slices.Concat(r.repo.details().labels, r.account.labels) {
		found = slices.DeleteFunc(found, func(i shownIssue) bool { return r.filtersBy(label) && !slices.Contains(i.Labels, label) })
	}
	return page(r, found, itself)
}

func (s *Server) searchIssues(r *request) *reply {
	owner := s.named(r.URL.Query().Get("owner"))
	if owner == nil {
		return notSimulated("searches without an owner")
	}
	var found []shownIssue
	for _, id := range owner.repoIDs {
		found = append(found, issuesOf(owner, s.repository(id))...)
	}
	if r.URL.Query().Get("labels") != "" {
		found = slices.DeleteFunc(found, func(i shownIssue) bool { return !slices.ContainsFunc(i.Labels, r.filtersBy) })
	}
	return page(r, found, itself)
}
