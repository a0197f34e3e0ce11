package forgejo

import (
	"context"
	"net/http"
	"strings"
	"time"
)

// A BranchProtection is a rule for the branches that match its name.
type BranchProtection struct {
	RuleName  string    `json:"rule_name"`
	CreatedAt time.Time `json:"created_at"`
	BranchRules
}

// newBranchProtection is what a create takes of it.
type newBranchProtection struct {
	RuleName string `json:"rule_name"`
	BranchRules
}

type branch struct {
	Name string `json:"name"`
}

// A TagProtection is a rule for the tags that match its pattern.
type TagProtection struct {
	ID int64 `json:"id"`
	TagRules
}

// TagRules are a protection's settings. In an edit, a list that is nil stays as it is.
type TagRules struct {
	NamePattern        string   `json:"name_pattern"`
	WhitelistUsernames []string `json:"whitelist_usernames,omitzero"`
	WhitelistTeams     []string `json:"whitelist_teams,omitzero"`
}

// Neither list has pages.
var (
	listBranchProtections  = define[none, []BranchProtection](http.MethodGet, "/repos/{owner}/{repo}/branch_protections")
	createBranchProtection = define[newBranchProtection, BranchProtection](http.MethodPost, "/repos/{owner}/{repo}/branch_protections")
	editBranchProtection   = define[BranchRules, none](http.MethodPatch, "/repos/{owner}/{repo}/branch_protections/{name}")
	deleteBranchProtection = define[none, none](http.MethodDelete, "/repos/{owner}/{repo}/branch_protections/{name}")
	listTagProtections     = define[none, []TagProtection](http.MethodGet, "/repos/{owner}/{repo}/tag_protections")
	createTagProtection    = define[TagRules, none](http.MethodPost, "/repos/{owner}/{repo}/tag_protections")
	editTagProtection      = define[TagRules, none](http.MethodPatch, "/repos/{owner}/{repo}/tag_protections/{id}")
	deleteTagProtection    = define[none, none](http.MethodDelete, "/repos/{owner}/{repo}/tag_protections/{id}")
)

var listBranchNames = define[none, []branch](http.MethodGet, "/repos/{owner}/{repo}/branches?"+paging).long()

// Branches returns the names of a repository's.
func (c *Client) Branches(ctx context.Context, owner, repo string) (names []string, _ error) {
	branches, err := list(ctx, c, listBranchNames, owner, repo)
	for _, b := range branches {
		names = append(names, b.Name)
	}
	return names, err
}

// BranchProtections returns all of a repository's, in the order in which the server tries them. The first that matches governs a branch.
func (c *Client) BranchProtections(ctx context.Context, owner, repo string) ([]BranchProtection, error) {
	return listBranchProtections.call(ctx, c, none{}, owner, repo)
}

// CreateBranchProtection adds a rule. The server reads it back from its database for the reply.
func CreateBranchProtection(owner, repo string, rule BranchProtection) Write[BranchProtection] {
	create := createBranchProtection.write(Changes, named(owner, repo), newBranchProtection{rule.RuleName, rule.BranchRules}, owner, repo)
	return create.around(func(ctx context.Context, c *Client, w Write[BranchProtection]) (BranchProtection, error) {
		// It could be neither edited nor removed.
		if err := checkSegment(rule.RuleName); err != nil {
			return BranchProtection{}, err
		}
		return w.send(ctx, c)
	})
}

// EditBranchProtection changes a rule.
func EditBranchProtection(owner, repo string, rule BranchProtection) PlainWrite {
	return editBranchProtection.write(Changes, named(owner, repo), rule.BranchRules, owner, repo, rule.RuleName).around(explainSlash(rule.RuleName))
}

// DeleteBranchProtection removes a rule.
func DeleteBranchProtection(owner, repo, ruleName string) PlainWrite {
	return deleteBranchProtection.write(Changes, named(owner, repo), none{}, owner, repo, ruleName).around(explainSlash(ruleName))
}

func explainSlash(ruleName string) func(context.Context, *Client, PlainWrite) (none, error) {
	return func(ctx context.Context, c *Client, w PlainWrite) (none, error) {
		err := w.Do(ctx, c)
		if IsUnknownRoute(err) && strings.Contains(ruleName, "/") {
			err = &NameError{Name: ruleName, decoded: true}
		}
		return none{}, err
	}
}

// TagProtections returns all of a repository's.
func (c *Client) TagProtections(ctx context.Context, owner, repo string) ([]TagProtection, error) {
	return listTagProtections.call(ctx, c, none{}, owner, repo)
}

// CreateTagProtection adds a rule.
func CreateTagProtection(owner, repo string, rules TagRules) PlainWrite {
	return createTagProtection.write(Changes, named(owner, repo), rules, owner, repo)
}

// EditTagProtection changes a rule.
func EditTagProtection(owner, repo string, id int64, rules TagRules) PlainWrite {
	return editTagProtection.write(Changes, named(owner, repo), rules, owner, repo, decimal(id))
}

// DeleteTagProtection removes a rule.
func DeleteTagProtection(owner, repo string, id int64) PlainWrite {
	return deleteTagProtection.write(Changes, named(owner, repo), none{}, owner, repo, decimal(id))
}
