package forgejo

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Label is a repository's or an organization's. The server lets several have one name.
type Label struct {
	ID int64 `json:"id"`
	LabelSettings
}

func (l Label) identified() bool { return l.ID != 0 }

// LabelSettings are always sent whole, because Gitea unarchives a label whose edit does not say.
type LabelSettings struct {
	Name string `json:"name"`
	// Color is returned as six digits in lower case.
	Color       string `json:"color"`
	Description string `json:"description"`
	Exclusive   bool   `json:"exclusive"`
	// Archived is ignored when an organization's label is created.
	Archived bool `json:"is_archived"`
}

type labelEndpoints struct {
	list   endpoint[none, []Label]
	create endpoint[LabelSettings, Label]
	edit   endpoint[LabelSettings, none]
	delete endpoint[none, none]
}

func defineLabels(parent string) labelEndpoints {
	return labelEndpoints{
		list:   define[none, []Label](http.MethodGet, parent+"/labels?"+paging),
		create: define[LabelSettings, Label](http.MethodPost, parent+"/labels"),
		edit:   define[LabelSettings, none](http.MethodPatch, parent+"/labels/{id}"),
		delete: define[none, none](http.MethodDelete, parent+"/labels/{id}"),
	}
}

var repositoryLabels, organizationLabels = defineLabels("/repos/{owner}/{repo}"), defineLabels("/orgs/{org}")

func labelsOf(parent Scope) labelEndpoints {
	if parent.IsRepository() {
		return repositoryLabels
	}
	return organizationLabels
}

// Labels returns all of a parent's own.
func (c *Client) Labels(ctx context.Context, parent Scope) ([]Label, error) {
	return list(ctx, c, labelsOf(parent).list, parent.segments()...)
}

// CreateLabel makes a label, even if there is one of that name.
func CreateLabel(parent Scope, settings LabelSettings) Write[Label] {
	return labelsOf(parent).create.write(Changes, parent.itself(), settings, parent.segments()...)
}

// EditLabel changes a label, which stays on its issues.
func EditLabel(parent Scope, label Label) PlainWrite {
	return labelsOf(parent).edit.write(Changes, parent.itself(), label.LabelSettings, parent.segments(decimal(label.ID))...)
}

// DeleteLabel deletes a label, and takes it off every issue.
func DeleteLabel(parent Scope, id int64) PlainWrite {
	return labelsOf(parent).delete.write(Changes, parent.itself(), none{}, parent.segments(decimal(id))...)
}

// A labelled is an issue or a pull request.
type labelled struct {
	Labels []struct {
		ID int64 `json:"id"`
	} `json:"labels"`
}

// Both lists take names, separated by commas, and ignore one that they do not know. A repository's has
// the issues with all the labels that have those names, and the search has the issues with any.
var (
	listLabelled   = define[none, []labelled](http.MethodGet, "/repos/{owner}/{repo}/issues?state=all&labels={labels}&"+paging)
	searchLabelled = define[none, []labelled](http.MethodGet, "/repos/issues/search?state=all&owner={owner}&labels={labels}&"+paging)
)

// maxLabelledPages bounds the search for an issue that has a label.
const maxLabelledPages = 10

// LabelIsUnused reports whether the server shows that no issue or pull request in the scope has the label.
// A repository's own list will do only if it hides no unit, and no other label that it can use has that name.
func (c *Client) LabelIsUnused(ctx context.Context, in Scope, label Label) (bool, error) {
	e, filter := searchLabelled, label.Name
	if in.IsRepository() {
		e = listLabelled
	}
	if strings.Contains(filter, ",") || strings.TrimSpace(filter) != filter {
		filter = ""
	}
	for number, seen := 1, 0; number <= maxLabelledPages; number++ {
		issues, header, err := e.exchange(ctx, c, none{}, in.segments(filter, strconv.Itoa(number)))
		if err != nil || slices.ContainsFunc(issues, func(issue labelled) bool { return issue.has(label.ID) }) {
			return false, err
		}
		seen += len(issues)
		if total, counted := totalOf(header); len(issues) == 0 || counted && seen >= total {
			return true, nil
		}
	}
	return false, nil
}

func (l labelled) has(id int64) bool {
	for _, label := range l.Labels {
		if label.ID == id {
			return true
		}
	}
	return false
}
