package testenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// QuickToken returns an OAuth2 token of the admin's, and the id of the application whose deletion revokes it.
//
// Gitea 1.25 hashes a personal token 10,000 times for every request. On a processor without SHA
// instructions that takes 25 ms, nine tenths of its work; an OAuth2 token takes next to nothing.
func (g *Gitea) QuickToken(ctx context.Context) (token string, application int64, _ error) {
	const redirect = "http://127.0.0.1:1/"
	var app struct {
		ID           int64
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
	}
	if err := g.Call(ctx, http.MethodPost, "/user/applications/oauth2", `{"name":"tests","confidential_client":true,"redirect_uris":["`+redirect+`"]}`, &app); err != nil {
		return "", 0, err
	}
	jar, _ := cookiejar.New(nil) // It cannot fail without options.
	browser := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	form := url.Values{
		"user_name": {g.Admin}, "password": {g.Password}, "client_id": {app.ClientID}, "client_secret": {app.ClientSecret}, "redirect_uri": {redirect},
		"response_type": {"code"}, "state": {"state"}, "granted": {"true"}, "grant_type": {"authorization_code"},
	}
	var reply struct {
		AccessToken string `json:"access_token"`
	}
	for _, step := range []string{"POST /user/login", "GET /login/oauth/authorize", "POST /login/oauth/grant", "POST /login/oauth/access_token"} {
		method, path, _ := strings.Cut(step, " ")
		req, err := http.NewRequestWithContext(ctx, method, g.URL+path, strings.NewReader(form.Encode()))
		if err != nil {
			return "", 0, err
		}
		if req.Header.Set("Content-Type", "application/x-www-form-urlencoded"); method == http.MethodGet {
			req.URL.RawQuery = url.Values{"client_id": {app.ClientID}, "redirect_uri": {redirect}, "response_type": {"code"}, "state": {"state"}}.Encode()
		}
		resp, err := browser.Do(req)
		if err != nil {
			return "", 0, fmt.Errorf("%s: %w", step, err)
		}
		_, _ = json.NewDecoder(resp.Body).Decode(&reply), resp.Body.Close() // Only the last is JSON.
		if to, err := resp.Location(); err == nil {
			form.Set("code", to.Query().Get("code"))
		}
		for _, cookie := range jar.Cookies(req.URL) {
			if cookie.Name == "_csrf" {
				form.Set(cookie.Name, cookie.Value)
			}
		}
	}
	if reply.AccessToken == "" {
		return "", 0, errors.New("the server has issued no OAuth2 token")
	}
	return reply.AccessToken, app.ID, nil
}

// UseQuickToken makes that the server's Token, unless it is one that FORGEJO_BIN names and that signs in another way.
func (g *Gitea) UseQuickToken(ctx context.Context) {
	if token, _, err := g.QuickToken(ctx); err == nil {
		g.Token = token
	}
}
