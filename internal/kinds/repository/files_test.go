package repository_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const (
	sitePath     = "/repos/acme/site"
	owners       = "files: [{path: .forgejo/CODEOWNERS, content: first}]"
	protectsMain = "branchProtections: [{ruleName: main}]"
	absent       = "(absent)"
)

// A filed is a repository that has a README.
type filed struct {
	*bench.Bench
	repo *v1alpha1.ForgejoRepository
}

func withFiles(t *testing.T, spec string, test func(filed)) {
	t.Helper()
	withAcme(t, func(b *bench.Bench) {
		f := filed{b, b.AddReady("Repository", "a/site", inAcme+"init: {}, "+spec).(*v1alpha1.ForgejoRepository)}
		b.Forget()
		test(f)
	})
}

// withProposal has the pull request 1 open for the file of [owners].
func withProposal(t *testing.T, test func(filed)) {
	t.Helper()
	withFiles(t, protectsMain, func(f filed) {
		f.change(owners, v1alpha1.ReasonPullRequestOpen, "/acme/site/pulls/1")
		test(f)
	})
}

// change also checks that a resync is then quiet.
func (f filed) change(spec, reason string, words ...string) {
	f.Helper()
	f.Edit(f.repo, spec)
	f.comesTo(reason, words...)
}

func (f filed) comesTo(reason string, words ...string) {
	f.Helper()
	f.Resync()
	f.Expect(f.repo, reason, words...)
	f.Forget()
	f.Resync()
	f.ExpectWrites()
	f.Expect(f.repo, reason, words...)
}

func (f filed) file(path string) (file forgejo.File) {
	if status, body := f.Call(http.MethodGet, sitePath+"/contents/"+path, ""); status == http.StatusOK {
		f.Check(json.Unmarshal(body, &file))
	}
	return file
}

func (f filed) expectFile(path, want string) {
	f.Helper()
	if file := f.file(path); string(file.Content) != want && (file.SHA != "" || want != absent) {
		f.Errorf("%s has %q, want %q", path, file.Content, want)
	}
}

// commit writes a file by hand. To is such as "branch: main".
func (f filed) commit(to, path, sha, content string) {
	f.Helper()
	operation := map[bool]string{true: "create", false: "update"}[sha == ""]
	if content == absent {
		operation = "delete"
	}
	f.ByHand(http.MethodPost, sitePath+"/contents",
		fmt.Sprintf("%s, message: by hand, files: [{operation: %s, path: %q, sha: %q, content: %q}]", to, operation, path, sha, base64.StdEncoding.EncodeToString([]byte(content))))
}

func (f filed) push(path, content string) {
	f.Helper()
	f.commit("branch: main", path, f.file(path).SHA, content)
}

func (f filed) merge(number int) {
	f.ByHand(http.MethodPost, fmt.Sprint(sitePath, "/pulls/", number, "/merge"), "do: squash")
}

// expectPulls takes the states of all pull requests, the oldest first.
func (f filed) expectPulls(want ...string) {
	f.Helper()
	var got []string
	for _, pull := range slices.Backward(bench.Read[[]forgejo.PullRequest](f.Bench, sitePath+"/pulls?state=all")) {
		got = append(got, map[bool]string{true: "merged", false: pull.State}[pull.Merged])
	}
	if !slices.Equal(got, want) {
		f.Errorf("the pull requests are %q, want %q", got, want)
	}
}

func TestFilesAreKeptOrCreatedOnce(t *testing.T) {
	withFiles(t, "", func(f filed) {
		readme := f.file("README.md")
		f.Edit(f.repo, "files: [{path: a/b/kept, content: one}, {path: once, content: one, policy: Create}, {path: README.md, content: other, policy: Create}, {path: empty, content: ''}]")
		f.Expect(f.repo, v1alpha1.ReasonReady)
		f.ExpectWrites("POST " + sitePath + "/contents")

		f.push("a/b/kept", "by hand")
		f.push("once", absent)
		f.push("a/theirs", "by hand")
		f.comesTo(v1alpha1.ReasonReady)
		f.change("files: []", v1alpha1.ReasonReady)
		for path, want := range map[string]string{"a/b/kept": "one", "once": absent, "a/theirs": "by hand", "README.md": string(readme.Content)} {
			f.expectFile(path, want)
		}
		if f.repo.Status.Files != nil {
			f.Errorf("the status still has %+v", f.repo.Status.Files)
		}
	})
}

func TestABranchThatHasNotMovedIsNotReadAgain(t *testing.T) {
	withFiles(t, owners, func(f filed) {
		reads := func() (n int) {
			f.Forget()
			f.Period()
			for _, r := range f.Requests {
				if strings.Contains(r.Path, "/git/") || strings.Contains(r.Path, "/contents") {
					n++
				}
			}
			return n
		}
		if n := reads(); n != 0 {
			f.Errorf("a period at rest has %d reads of files", n)
		}
		f.push("other", "by hand")
		if n := reads(); n != 2 {
			f.Errorf("after a push there are %d reads, want one for each of the two folders", n)
		}
	})
}

func TestANewRepositoryGetsItsFilesBeforeItsProtections(t *testing.T) {
	for _, source := range []string{"", "init: {}, "} {
		withAcme(t, func(b *bench.Bench) {
			f := filed{b, b.AddReady("Repository", "a/site", inAcme+source+owners+", "+protectsMain).(*v1alpha1.ForgejoRepository)}
			f.expectFile(".forgejo/CODEOWNERS", "first")
			f.expectPulls()
		})
	}
}

func TestAProtectionThatComesWithAFileHoldsForIt(t *testing.T) {
	withFiles(t, "", func(f filed) {
		f.change(owners+", "+protectsMain, v1alpha1.ReasonPullRequestOpen)
		f.expectFile(".forgejo/CODEOWNERS", absent)
	})
}

func TestOnePullRequestIsKeptUpToDate(t *testing.T) {
	for _, spec := range []string{protectsMain, "branchProtections: [{ruleName: main, enablePush: true}]", "branchProtections: [{ruleName: '*'}]", "fileDelivery: PullRequest"} {
		withFiles(t, spec, func(f filed) {
			f.Edit(f.repo, owners)
			f.Expect(f.repo, v1alpha1.ReasonPullRequestOpen)
			f.ExpectWrites("POST "+sitePath+"/contents", "POST "+sitePath+"/pulls")
			f.change("files: [{path: .forgejo/CODEOWNERS, content: second}, {path: more, content: one}]", v1alpha1.ReasonPullRequestOpen)
			if link := f.repo.Status.Files.PullRequest.URL; !strings.HasSuffix(link, "/acme/site/pulls/1") {
				f.Errorf("the status links to %s", link)
			}
			f.expectFile("more", absent)

			f.merge(1)
			f.comesTo(v1alpha1.ReasonReady)
			f.expectFile(".forgejo/CODEOWNERS", "second")

			f.change(owners, v1alpha1.ReasonPullRequestOpen, "pulls/2")
			f.merge(2)
			f.comesTo(v1alpha1.ReasonReady)
			f.expectFile(".forgejo/CODEOWNERS", "first")
			f.expectPulls("merged", "merged")
		})
	}
}

func TestAClosedPullRequestIsNotOpenedAgainUnasked(t *testing.T) {
	withProposal(t, func(f filed) {
		f.ByHand(http.MethodPatch, sitePath+"/pulls/1", "state: closed")
		f.comesTo(v1alpha1.ReasonPullRequestClosed, "pulls/1")
		f.Annotate(f.repo, v1alpha1.AnnotationResync, "1")
		f.comesTo(v1alpha1.ReasonPullRequestOpen, "pulls/2")

		f.ByHand(http.MethodPatch, sitePath+"/pulls/2", "state: closed")
		f.comesTo(v1alpha1.ReasonPullRequestClosed, "pulls/2")
		f.change("files: [{path: other, content: one}]", v1alpha1.ReasonPullRequestOpen, "pulls/3")
		f.merge(3)
		f.expectFile(".forgejo/CODEOWNERS", absent)
	})
}

func TestAPullRequestThatIsNoLongerWantedIsClosed(t *testing.T) {
	for _, spec := range []string{"files: []", "files: null", "branchProtections: []"} {
		t.Run(spec, func(t *testing.T) {
			withProposal(t, func(f filed) {
				f.change(spec, v1alpha1.ReasonReady)
				f.expectPulls("closed")
				if f.repo.Status.Files != nil {
					f.Errorf("the status still has %+v", f.repo.Status.Files)
				}
			})
		})
	}
}

func TestAPullRequestThatWouldConflictOrChangeTooMuchIsOpenedAnew(t *testing.T) {
	withFiles(t, "fileDelivery: PullRequest", func(f filed) {
		f.change("files: [{path: a, content: one}, {path: b, content: one}]", v1alpha1.ReasonPullRequestOpen, "pulls/1")
		f.push("other", "by hand")
		f.comesTo(v1alpha1.ReasonPullRequestOpen, "pulls/1")
		f.push("a", "by hand")
		f.comesTo(v1alpha1.ReasonPullRequestOpen, "pulls/2")
		f.change("files: [{path: a, content: one}]", v1alpha1.ReasonPullRequestOpen, "pulls/3")
		f.merge(3)
		f.comesTo(v1alpha1.ReasonReady)
		f.expectFile("b", absent)
		f.expectPulls("closed", "closed", "merged")
	})
}

func TestReviewersWorkOnTheBranchIsKept(t *testing.T) {
	withFiles(t, "fileDelivery: PullRequest", func(f filed) {
		files := func(kept, once string) string {
			return "files: [{path: kept, content: " + kept + "}, {path: once, content: " + once + ", policy: Create}]"
		}
		f.change(files("one", "typo"), v1alpha1.ReasonPullRequestOpen)
		f.change(files("one", "one"), v1alpha1.ReasonPullRequestOpen)
		branch := bench.Read[forgejo.PullRequest](f.Bench, sitePath+"/pulls/1").Head.Branch
		f.commit("branch: "+branch, "once", "43dd47ea691c90a5fa7827892c70241913351963", "edited") // That is the blob "one".
		f.change(files("two", "one"), v1alpha1.ReasonPullRequestOpen, "pulls/1")
		f.merge(1)
		f.expectFile("once", "edited")

		f.change(files("one", "one"), v1alpha1.ReasonPullRequestOpen, "pulls/2")
		if next := bench.Read[forgejo.PullRequest](f.Bench, sitePath+"/pulls/2").Head.Branch; next == branch || !f.Exists(sitePath+"/branches/"+branch) {
			f.Errorf("the branch %s was deleted, or is used again", branch)
		}
	})
}

func TestACrashAfterAnyWriteLeavesOnePullRequest(t *testing.T) {
	// Opening one anew takes three: the close, the commit and the pull request.
	for last := range 3 {
		withProposal(t, func(f filed) {
			f.Edit(f.repo, "files: [{path: other, content: one}]")
			writes, dead := 0, errors.New("the replica is dead")
			f.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
				if writes > last {
					return nil, dead
				} else if r.IsWrite() {
					writes++
				}
				return serve(), nil
			}
			f.Refuse = func(string, client.Object) error { return map[bool]error{true: dead}[writes > last] }
			if f.Reconcile(f.repo) == nil {
				f.Fatalf("there were only %d writes", writes)
			}
			f.Intercept, f.Refuse = nil, nil
			f.Restart()
			f.comesTo(v1alpha1.ReasonPullRequestOpen, "pulls/2")
			f.merge(2)
			f.comesTo(v1alpha1.ReasonReady)
			f.expectPulls("closed", "merged")
			f.expectFile(".forgejo/CODEOWNERS", absent)
		})
	}
}

func TestFilesThatCannotBeCommittedSayWhy(t *testing.T) {
	for name, c := range map[string]struct{ spec, reason, words string }{
		"a file in place of a folder": {"files: [{path: README.md/a, content: a}]", v1alpha1.ReasonAlreadyExists, "stands in the way"},
		"a file and a folder":         {"files: [{path: a, content: a}, {path: a/b, content: a}]", v1alpha1.ReasonInvalidSpec, "needs a folder"},
		"no pull requests":            {owners + ", hasPullRequests: false, " + protectsMain, v1alpha1.ReasonInvalidSpec, "hasPullRequests: true"},
		"every branch is protected":   {owners + ", branchProtections: [{ruleName: '**'}]", v1alpha1.ReasonRefused, `the protection "**"`},
	} {
		t.Run(name, func(t *testing.T) {
			withFiles(t, "", func(f filed) {
				f.Edit(f.repo, c.spec+", description: ours")
				f.Expect(f.repo, c.reason, c.words)
				if siteOnServer(f.Bench).Description != "ours" {
					f.Error("the rest of the spec was held up")
				}
			})
		})
	}
	withFiles(t, "archived: true", func(f filed) { f.change(owners, v1alpha1.ReasonRepositoryArchived, "spec.files") })
}

func TestACommitThatTheServerOnlyAcknowledgesIsNotRepeated(t *testing.T) {
	withFiles(t, "", func(f filed) {
		f.Answer(bench.Request.IsWrite, http.StatusCreated, "{}")
		f.change(owners, v1alpha1.ReasonNotApplied, "files")
		f.Intercept = nil
		f.Annotate(f.repo, v1alpha1.AnnotationResync, "1")
		f.comesTo(v1alpha1.ReasonReady)
	})
}

func TestFilesFollowARenameInTheSameEdit(t *testing.T) {
	withFiles(t, "", func(f filed) {
		f.change(owners+", name: renamed, labels: [{name: bug, color: aaaaaa}]", v1alpha1.ReasonReady)
		f.ExpectLength("/repos/acme/renamed/labels", 1)
		if !f.Exists("/repos/acme/renamed/contents/.forgejo/CODEOWNERS") {
			f.Error("the file is missing")
		}
	})
}
