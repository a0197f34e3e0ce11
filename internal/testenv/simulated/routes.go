package simulated

import "maps"

const repoPath = "/repos/{account}/{repo}"

// routes returns the handlers by pattern. Before one runs, [Server.resolve] has found
// what {account}, {org}, {repo} and {team} name.
func (s *Server) routes() map[string]handler {
	all := map[string]handler{
		"GET /version":                    func(*request) *reply { return ok(s.version) },
		"GET /licenses/{name}":            getTemplate(licenses),
		"GET /gitignore/templates/{name}": getTemplate(gitignores),

		"GET " + repoPath + "/hooks":         listHooks,
		"POST " + repoPath + "/hooks":        decoding(s.createHook),
		"PATCH " + repoPath + "/hooks/{id}":  decoding(s.editHook),
		"DELETE " + repoPath + "/hooks/{id}": deleteHook,
		"GET /orgs/{org}/hooks":              listHooks,
		"POST /orgs/{org}/hooks":             decoding(s.createHook),
		"PATCH /orgs/{org}/hooks/{id}":       decoding(s.editHook),
		"DELETE /orgs/{org}/hooks/{id}":      deleteHook,

		"GET " + repoPath + "/keys":               listKeys,
		"POST " + repoPath + "/keys":              decoding(s.createKey),
		"DELETE " + repoPath + "/keys/{id}":       s.deleteKey,
		"GET /users/{account}/keys":               listKeys,
		"POST /admin/users/{account}/keys":        decoding(s.createKey),
		"DELETE /admin/users/{account}/keys/{id}": s.deleteKey,

		"GET " + repoPath + "/actions/secrets":             listSecrets,
		"PUT " + repoPath + "/actions/secrets/{name}":      decoding(putSecret),
		"DELETE " + repoPath + "/actions/secrets/{name}":   deleteSecret,
		"GET " + repoPath + "/actions/variables":           s.listVariables,
		"GET " + repoPath + "/actions/variables/{name}":    getVariable,
		"POST " + repoPath + "/actions/variables/{name}":   decoding(createVariable),
		"PUT " + repoPath + "/actions/variables/{name}":    decoding(editVariable),
		"DELETE " + repoPath + "/actions/variables/{name}": deleteVariable,
		"GET /orgs/{org}/actions/secrets":                  listSecrets,
		"PUT /orgs/{org}/actions/secrets/{name}":           decoding(putSecret),
		"DELETE /orgs/{org}/actions/secrets/{name}":        deleteSecret,
		"GET /orgs/{org}/actions/variables":                s.listVariables,
		"GET /orgs/{org}/actions/variables/{name}":         getVariable,
		"POST /orgs/{org}/actions/variables/{name}":        decoding(createVariable),
		"PUT /orgs/{org}/actions/variables/{name}":         decoding(editVariable),
		"DELETE /orgs/{org}/actions/variables/{name}":      deleteVariable,

		"GET /users/{account}/gpg_keys": func(r *request) *reply { return page(r, r.account.gpgKeys, itself) },
		"POST /user/gpg_keys":           decoding(s.createGPGKey),
		"DELETE /user/gpg_keys/{id}":    deleteGPGKey,

		// Nothing can be put on these lists.
		"GET /admin/hooks": emptyList, "GET /user/hooks": emptyList, "GET /user/actions/variables": emptyList,

		"GET /user/applications/oauth2":         listApplications,
		"POST /user/applications/oauth2":        decoding(s.createApplication),
		"PATCH /user/applications/oauth2/{id}":  decoding(s.editApplication),
		"DELETE /user/applications/oauth2/{id}": s.deleteApplication,

		"GET /users/{account}/tokens":         needingPassword(listTokens),
		"POST /users/{account}/tokens":        needingPassword(decoding(s.createToken)),
		"DELETE /users/{account}/tokens/{id}": needingPassword(s.deleteToken),
	}
	for _, more := range []map[string]handler{s.accountRoutes(), s.repositoryRoutes(), s.protectionRoutes(), s.contentRoutes(), s.labelRoutes(), s.runnerRoutes()} {
		maps.Copy(all, more)
	}
	return all
}

func emptyList(r *request) *reply { return page(r, []struct{}{}, itself) }
