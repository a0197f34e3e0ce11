package importer

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
)

// maxFile is the schema's bound on a file's content.
const maxFile = 64 << 10

// readFiles reads those of the paths that the default branch has. A mirror's files are its source's.
func (r *reading) readFiles(ctx context.Context, api *forgejo.Client, repo *repository, paths []string) {
	if len(paths) == 0 || repo.Empty || repo.Mirror {
		return
	}
	into(r, &repo.files, "files", func() (files []v1alpha1.RepositoryFile, _ error) {
		branch, err := api.KnownBranch(ctx, repo.Scope(), repo.DefaultBranch)
		if err != nil {
			return nil, err
		}
		found, err := listcache.LookUp(ctx, api, repo.Scope(), branch.Commit.ID, paths)
		for _, path := range paths {
			if entry := found[path]; entry.Path == path && err == nil {
				files, err = r.appendFile(ctx, api, repo, entry, files)
			}
		}
		return files, err
	})
}

func (r *reading) appendFile(ctx context.Context, api *forgejo.Client, repo *repository, entry forgejo.TreeEntry, files []v1alpha1.RepositoryFile) ([]v1alpha1.RepositoryFile, error) {
	if entry.IsFile() && entry.Size <= maxFile {
		blob, err := api.Blob(ctx, repo.Owner.Login, repo.Name, entry.SHA)
		if err != nil {
			return nil, err
		}
		if int64(len(blob.Content)) == entry.Size && utf8.Valid(blob.Content) {
			return append(files, v1alpha1.RepositoryFile{Path: v1alpha1.FilePath(entry.Path), Content: string(blob.Content)}), nil
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.omissions = append(r.omissions, Omission{Object: r.object, Field: "files[" + entry.Path + "]", Reason: fmt.Sprintf("it is no text file of at most %d KiB", maxFile>>10)})
	return files, nil
}
