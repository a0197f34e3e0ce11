package simulated

import "net/http"

func (s *Server) repositoryRoutes() map[string]handler {
	return map[string]handler{
		"GET /repos/search":                 s.searchRepositories,
		"GET /orgs/{org}/repos":             s.listRepositories,
		"GET /users/{account}/repos":        s.listRepositories,
		"GET /repositories/{id}":            s.getRepositoryByID,
		"GET " + repoPath:                   func(r *request) *reply { return s.show(http.StatusOK, r.repo) },
		"POST /orgs/{org}/repos":            decoding(s.createRepository),
		"POST /admin/users/{account}/repos": decoding(s.createRepository),
		"POST /repos/migrate":               decoding(s.migrate),
		"POST " + repoPath + "/generate":    decoding(s.generate),
		"PATCH " + repoPath:                 decoding(s.editRepository),
		"PUT " + repoPath + "/topics":       decoding(setTopics),
		"POST " + repoPath + "/transfer":    decoding(s.transferRepository),
		"DELETE " + repoPath:                s.deleteRepository,
		"POST " + repoPath + "/convert":     s.convertMirror,
		"GET /settings/repository":          func(*request) *reply { return ok(map[string]bool{"lfs_disabled": false}) },

		"GET " + repoPath + "/push_mirrors":           listPushMirrors,
		"POST " + repoPath + "/push_mirrors":          decoding(s.createPushMirror),
		"DELETE " + repoPath + "/push_mirrors/{name}": deletePushMirror,
		"GET /packages/{account}":                     listPackages,
	}
}
