package simulated

func (s *Server) contentRoutes() map[string]handler {
	return map[string]handler{
		"GET " + repoPath + "/branches":           listBranches,
		"POST " + repoPath + "/branches":          decoding(createBranch),
		"GET " + repoPath + "/branches/{name...}": getBranch,
		"GET " + repoPath + "/commits":            listCommits,
		"GET " + repoPath + "/git/trees/{sha}":    getTree,
		"GET " + repoPath + "/git/blobs/{sha}":    getBlob,
		"GET " + repoPath + "/contents/{path...}": getFile,
		"PUT " + repoPath + "/contents/{path...}": decoding(updateFile),
		"POST " + repoPath + "/contents":          decoding(commitFiles),

		"GET " + repoPath + "/pulls":                s.listPulls,
		"POST " + repoPath + "/pulls":               decoding(s.createPull),
		"GET " + repoPath + "/pulls/{index}":        withPull(func(r *request, pull *issue) *reply { return ok(s.asPull(r, pull)) }),
		"PATCH " + repoPath + "/pulls/{index}":      withPull(editPull),
		"POST " + repoPath + "/pulls/{index}/merge": withPull(mergePull),
	}
}
