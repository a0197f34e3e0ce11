package listcache

import (
	"context"
	"path"
	"slices"

	"k8s.io/utils/lru"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// rememberedBranches is for how many branches a replica remembers the files that it last looked up.
const rememberedBranches = 50_000

// Files remembers what commits have at some paths. A commit never changes, so nothing expires. This is not kept in a
// status, which every push would then have written.
type Files struct{ byBranch *lru.Cache }

// A Revision is a commit in a repository. Of each role in a repository, only the latest revision is remembered.
type Revision struct {
	Repository   *forgejo.Repository
	Role, Commit string
}

type branchKey struct {
	repository int64
	role       string
}

type lookup struct {
	commit string
	paths  []string
	found  map[string]forgejo.TreeEntry
}

// At is [LookUp], from memory if it can be. The result must not be modified.
func (f Files) At(ctx context.Context, api *forgejo.Client, at Revision, paths []string) (map[string]forgejo.TreeEntry, error) {
	key := branchKey{at.Repository.ID, at.Role}
	if known, ok := f.byBranch.Get(key); ok && known.(lookup).commit == at.Commit && slices.Equal(known.(lookup).paths, paths) {
		return known.(lookup).found, nil
	}
	found, err := LookUp(ctx, api, at.Repository.Scope(), at.Commit, paths)
	if err == nil {
		f.byBranch.Add(key, lookup{at.Commit, paths, found})
	}
	return found, err
}

// LookUp returns the entry for each path that the commit has. Where a file stands in the place of one of a path's folders, that file's entry is given.
func LookUp(ctx context.Context, api *forgejo.Client, repo forgejo.Scope, commit string, paths []string) (map[string]forgejo.TreeEntry, error) {
	w := walk{api: api, repo: repo, commit: commit, folders: map[string][]forgejo.TreeEntry{}}
	found := map[string]forgejo.TreeEntry{}
	for _, file := range paths {
		entry, err := w.find(ctx, file)
		if err != nil {
			return nil, err
		} else if entry.SHA != "" {
			found[file] = entry
		}
	}
	return found, nil
}

// A walk reads each folder on the way to some files once, and no file.
type walk struct {
	api    *forgejo.Client
	repo   forgejo.Scope
	commit string
	// folders are by their SHA.
	folders map[string][]forgejo.TreeEntry
}

// find returns the zero value for a path that leads nowhere.
func (w *walk) find(ctx context.Context, file string) (_ forgejo.TreeEntry, err error) {
	folder := forgejo.TreeEntry{SHA: w.commit}
	if dir := path.Dir(file); dir != "." {
		if folder, err = w.find(ctx, dir); err != nil || !folder.IsFolder() {
			return folder, err
		}
	}
	if _, read := w.folders[folder.SHA]; !read {
		if w.folders[folder.SHA], err = w.api.Folder(ctx, w.repo, folder.SHA); err != nil {
			return forgejo.TreeEntry{}, err
		}
	}
	for _, entry := range w.folders[folder.SHA] {
		if entry.Path == path.Base(file) {
			entry.Path = file
			return entry, nil
		}
	}
	return forgejo.TreeEntry{}, nil
}
