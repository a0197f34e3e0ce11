package forgejo_test

import (
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

func tourLabels(s *transcript, c *forgejo.Client, parent forgejo.Scope) {
	ctx, settings := s.Context(), forgejo.LabelSettings{Name: "kind/bug", Color: "#D73A4A", Description: "text", Exclusive: true, Archived: true}
	label, err := forgejo.CreateLabel(parent, settings).Send(ctx, c)
	s.got(label, err)
	twin, err := forgejo.CreateLabel(parent, settings).Send(ctx, c)
	s.got(twin, err)
	s.did(forgejo.DeleteLabel(parent, twin.ID).Do(ctx, c))
	s.refused(errorOf(forgejo.CreateLabel(parent, forgejo.LabelSettings{Name: "pale", Color: "nonsense"}).Send(ctx, c)))
	label.LabelSettings = forgejo.LabelSettings{Name: "defect", Color: "000000"}
	s.did(forgejo.EditLabel(parent, label).Do(ctx, c))
	s.got(c.Labels(ctx, parent))
	s.got(c.LabelIsUnused(ctx, parent, label))
	s.did(forgejo.DeleteLabel(parent, label.ID).Do(ctx, c))
	s.got(c.Labels(ctx, parent))
}

func tourFiles(s *transcript, c *forgejo.Client, self string) {
	ctx, repo := s.Context(), forgejo.Scope{Owner: "guild", Repository: "files"}
	commit := func(to forgejo.Commit, over, content string) error {
		to.Message = "text"
		return forgejo.CommitFiles(repo, to, []forgejo.FileEdit{{Path: "first", File: forgejo.File{SHA: over, Content: []byte(content)}}}).Do(ctx, c)
	}
	s.did(errorOf(forgejo.CreateRepository("guild", forgejo.NewRepository{Name: "files"}).Send(ctx, c)))
	s.did(commit(forgejo.Commit{Branch: "main"}, "", "one"))
	s.refused(commit(forgejo.Commit{Branch: "main"}, "", "two"))
	s.did(forgejo.CreateBranchProtection("guild", "files", forgejo.BranchProtection{RuleName: "main"}).Do(ctx, c))
	branch, err := c.KnownBranch(ctx, repo, "main")
	s.got(branch, err)
	top, err := c.Folder(ctx, repo, branch.Commit.ID)
	s.got(top, err)
	s.refused(commit(forgejo.Commit{Branch: "main"}, top[0].SHA, "two"))
	s.did(commit(forgejo.Commit{Branch: "main", NewBranch: "a/b"}, top[0].SHA, "two"))
	s.refused(commit(forgejo.Commit{Branch: "a/b"}, top[0].SHA, "three"))

	request := forgejo.NewPullRequest{Head: "a/b", Base: "main", Title: "text"}
	pull, err := forgejo.OpenPullRequest(repo, request).Send(ctx, c)
	s.got(pull, err)
	s.refused(errorOf(forgejo.OpenPullRequest(repo, request).Send(ctx, c)))
	s.got(c.OpenPullRequests(ctx, repo, self))
	s.did(forgejo.ClosePullRequest(repo, pull.Number).Do(ctx, c))
	s.got(c.LatestClosedPullRequests(ctx, repo, self))
	s.got(c.Branch(ctx, repo, "a/b"))
	s.refused(errorOf(c.Branch(ctx, repo, "a")))
	s.refused(errorOf(c.PullRequest(ctx, repo, pull.Number+1)))
	s.did(forgejo.DeleteRepository("guild", "files").Do(ctx, c))
}

func tourGPGKeys(s *transcript, c *forgejo.Client) {
	ctx, key := s.Context(), testenv.GPGKey{Email: "ada@example.test", ExtraSubkeys: 1}
	s.refused(errorOf(forgejo.CreateGPGKey("ada", testenv.GPGKey{Email: "other@example.test"}.Public()).Send(ctx, c)))
	made, err := forgejo.CreateGPGKey("ada", key.Public()).Send(ctx, c)
	s.got(made.KeyID == key.ID(), err)
	s.refused(errorOf(forgejo.CreateGPGKey("ada", key.Public()).Send(ctx, c)))
	s.got(c.GPGKeys(ctx, "ada"))
	s.did(forgejo.DeleteGPGKey("ada", made.ID).Do(ctx, c))
	s.got(c.GPGKeys(ctx, "ada"))
}

func tourRunners(s *transcript, c *forgejo.Client) {
	ctx := s.Context()
	for _, parent := range []forgejo.Scope{{Owner: "guild", Repository: "atlas"}, {Owner: "guild"}, forgejo.WholeServer} {
		requested, err := forgejo.RequestRegistrationToken(parent, "builder").Send(ctx, c)
		s.got(requested, err)
		read, err := c.RegistrationToken(ctx, parent)
		s.got(read == requested.Token, err)
		s.got(c.SelfRegisteredRunners(ctx, parent))
	}
}
