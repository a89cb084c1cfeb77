package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/manifest"
)

// GitHubApp holds a Secret's githubApp keys, as they are written. They are checked when they are used.
type GitHubApp struct{ ID, InstallationID, PrivateKey, BaseURL string }

const (
	gitHubAPIURL = "https://api.github.com"
	// gitHubTokenUser is the user name that goes with an installation's token.
	gitHubTokenUser = "x-access-token"
	// gitHubPageSize is the most that GitHub lists in one reply.
	gitHubPageSize = 100
	maxGitHubReply = 8 << 20
)

// isSet ignores an ID of 0, which is how a template may say that there is no app.
func (a GitHubApp) isSet() bool { return a.PrivateKey != "" || a.ID != "" && a.ID != "0" }

// findsInstallation reports whether the repository's owner decides the installation. Argo CD takes 0 for no ID.
func (a GitHubApp) findsInstallation() bool { return a.InstallationID == "" || a.InstallationID == "0" }

// sign returns the JWT with which the app itself logs in to the API.
func (a GitHubApp) sign() (string, error) {
	if id, err := strconv.ParseUint(a.ID, 10, 63); err != nil || id == 0 {
		return "", errors.New("githubAppID must be the app's number")
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(manifest.Clean([]byte(a.PrivateKey)))
	if err != nil {
		return "", errors.New("githubAppPrivateKey must be the app's RSA private key, in PEM")
	}
	// GitHub refuses a JWT from the future, or one that ends in over ten minutes. Both times leave room for a wrong clock.
	now := time.Now()
	claims := jwt.RegisteredClaims{
		Issuer: a.ID, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	if err != nil {
		return "", fmt.Errorf("githubAppPrivateKey: %w", err)
	}
	return signed, nil
}

// gitHubAPI calls GitHub's REST API as an app.
type gitHubAPI struct {
	fetcher         *Fetcher
	client          *http.Client
	url, host, auth string
}

func (f *Fetcher) gitHubToken(ctx context.Context, c Credential, account string) (issued, error) {
	api, err := f.openGitHubAPI(c)
	if err != nil {
		return issued{}, err
	}
	fresh, err := api.token(ctx, c.GitHubApp, account)
	if err != nil && ctx.Err() != nil {
		err = f.hangError(api.host)
	}
	if err != nil {
		return issued{}, fmt.Errorf("GitHub App %s: %w", c.GitHubApp.ID, err)
	}
	return fresh, nil
}

func (f *Fetcher) openGitHubAPI(c Credential) (gitHubAPI, error) {
	url := strings.TrimRight(cmp.Or(c.GitHubApp.BaseURL, gitHubAPIURL), "/")
	at, err := giturl.Parse(url)
	if err != nil || at.Scheme != "https" && at.Scheme != "http" {
		return gitHubAPI{}, errors.New("githubAppEnterpriseBaseUrl must be the API's URL, such as https://github.example/api/v3")
	}
	signed, err := c.GitHubApp.sign()
	if err != nil {
		return gitHubAPI{}, err
	}
	// As in Argo CD, the credential's proxy and TLS settings apply to the API too.
	client := *f.client(at, c)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return gitHubAPI{fetcher: f, client: &client, url: url, host: at.Host, auth: signed}, nil
}

func (api gitHubAPI) token(ctx context.Context, app GitHubApp, account string) (issued, error) {
	installation, err := api.installation(ctx, app, account)
	if err != nil {
		return issued{}, err
	}
	var reply struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	sent, err := callGitHub(ctx, api, http.MethodPost, fmt.Sprintf("/app/installations/%d/access_tokens", installation), &reply)
	if err != nil {
		return issued{}, fmt.Errorf("installation %d: %w", installation, err)
	}
	if reply.Token == "" || !reply.ExpiresAt.After(sent) {
		return issued{}, fmt.Errorf("%s gave no valid token", api.host)
	}
	return issued{Token{Username: gitHubTokenUser, Password: reply.Token}, reply.ExpiresAt.Sub(sent)}, nil
}

// installation returns the credential's own ID or else, as Argo CD does, that of the account's installation.
func (api gitHubAPI) installation(ctx context.Context, app GitHubApp, account string) (uint64, error) {
	if !app.findsInstallation() {
		id, err := strconv.ParseUint(app.InstallationID, 10, 63)
		if err != nil {
			return 0, errors.New("githubAppInstallationID must be a number")
		}
		return id, nil
	}
	if account == "" {
		return 0, errors.New("the URL does not name an owner and a repository; set githubAppInstallationID")
	}
	for page := 1; ; page++ {
		var installations []struct {
			ID      uint64
			Account struct{ Login string }
		}
		path := fmt.Sprintf("/app/installations?per_page=%d&page=%d", gitHubPageSize, page)
		if _, err := callGitHub(ctx, api, http.MethodGet, path, &installations); err != nil {
			return 0, err
		}
		for _, installation := range installations {
			if strings.EqualFold(installation.Account.Login, account) {
				return installation.ID, nil
			}
		}
		if len(installations) < gitHubPageSize {
			return 0, fmt.Errorf("it is not installed for the account %q", account)
		}
	}
}

// callGitHub decodes a reply, and returns when it was sent by GitHub's clock, which is the clock that ends a token.
func callGitHub[Reply any](ctx context.Context, api gitHubAPI, method, path string, into *Reply) (sent time.Time, err error) {
	return retry(ctx, api.fetcher, func() (time.Time, error) {
		body, sent, err := api.send(ctx, method, path)
		if err == nil && json.Unmarshal(body, into) != nil {
			err = fmt.Errorf("%s does not answer as GitHub's API does; check githubAppEnterpriseBaseUrl", api.host)
		}
		return sent, err
	})
}

func (api gitHubAPI) send(ctx context.Context, method, path string) (body []byte, sent time.Time, err error) {
	req, err := http.NewRequestWithContext(ctx, method, WithoutLogin(api.url)+path, nil)
	if err != nil {
		return nil, sent, giturl.ErrInvalid
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("Authorization", "Bearer "+api.auth)
	reply, err := api.client.Do(req)
	if err != nil {
		return nil, sent, plainError(err)
	}
	defer reply.Body.Close()
	body, err = io.ReadAll(io.LimitReader(reply.Body, maxGitHubReply))
	if err != nil {
		return nil, sent, err
	}
	if reply.StatusCode != http.StatusOK && reply.StatusCode != http.StatusCreated {
		return nil, sent, api.statusError(reply.StatusCode, body)
	}
	sent, undated := http.ParseTime(reply.Header.Get("Date"))
	if undated != nil {
		sent = time.Now()
	}
	return body, sent, nil
}

// statusError adds GitHub's message, which tells a wrong key from a wrong clock or a suspended installation.
func (api gitHubAPI) statusError(status int, body []byte) error {
	text := fmt.Sprintf("%s answered %d %s", api.host, status, http.StatusText(status))
	var reply struct{ Message string }
	if json.Unmarshal(body, &reply) == nil && reply.Message != "" && reply.Message != http.StatusText(status) {
		text += ": " + excerpt(reply.Message)
	}
	if isTransientStatus(status) {
		return transient{errors.New(text)}
	}
	return errors.New(text)
}
