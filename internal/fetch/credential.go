package fetch

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/manifest"
)

// Credential holds the fields of an Argo CD repository Secret. It serves its
// URL and all below it.
type Credential struct {
	URL, Name, Project    string
	Username, Password    string
	BearerToken           string
	SSHPrivateKey         string
	ClientCert, ClientKey string
	Proxy, NoProxy        string
	Insecure, PlainHTTP   bool
	GitHubApp             GitHubApp
	// Helper is the name of a Docker credential helper.
	Helper string
	// Unsupported names a kind of login that slipway cannot make.
	Unsupported string
	// File is where the Secret was read.
	File string

	// authorization and sshCommand are Argo CD's own, from an AppLogin.
	authorization, sshCommand string
	authorityFile             string
	// tokenRequest is set if Username and Password hold a Token.
	tokenRequest *TokenRequest
}

func newCredential(file string, field func(key string) string) Credential {
	line := func(key string) string { return strings.TrimSpace(field(key)) }
	c := Credential{
		URL: line("url"), Name: line("name"), Project: line("project"),
		Username: line("username"), Password: strings.TrimRight(field("password"), "\r\n"), BearerToken: line("bearerToken"),
		SSHPrivateKey: field("sshPrivateKey"), ClientCert: field("tlsClientCertData"), ClientKey: field("tlsClientCertKey"),
		Proxy: line("proxy"), NoProxy: line("noProxy"),
		Insecure: line("insecure") == "true", PlainHTTP: line("insecureOCIForceHttp") == "true",
		GitHubApp: GitHubApp{
			ID: line("githubAppID"), InstallationID: line("githubAppInstallationID"),
			PrivateKey: line("githubAppPrivateKey"), BaseURL: line("githubAppEnterpriseBaseUrl"),
		},
		Helper: line("credentialHelper"), File: file,
	}
	for _, key := range []string{"gcpServiceAccountKey", "useAzureWorkloadIdentity"} {
		if line(key) != "" && line(key) != "false" {
			c.Unsupported = key
		}
	}
	return c
}

// ReadCredentials reads a mounted Secret's directory, or a file of Secret manifests.
func ReadCredentials(name string) ([]Credential, error) {
	var found []Credential
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		found = append(found, newCredential(name, func(key string) string {
			data, _ := os.ReadFile(filepath.Join(name, key)) // Most keys are absent.
			return string(manifest.Clean(data))
		}))
	} else if found, err = readSecrets(name); err != nil {
		return nil, err
	}
	for _, c := range found {
		if _, err := giturl.Parse(c.URL); err != nil {
			return nil, fmt.Errorf("%s: a Secret has no valid url", name)
		}
	}
	return found, nil
}

func readSecrets(name string) (found []Credential, err error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	secrets, err := manifest.Parse(name, data)
	if err == nil {
		err = manifest.Validate(secrets)
	}
	for _, secret := range secrets {
		found = append(found, newCredential(name, func(key string) string {
			text, decodeErr := secret.SecretText(key)
			if decodeErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %s: data.%s is not base64", name, secret, key))
			}
			return text
		}))
	}
	return found, err
}

// credential returns the best login for an address. The zero one is anonymous.
func (f *Fetcher) credential(ctx context.Context, at giturl.Address) (Credential, error) {
	return f.choose(ctx, at, f.helmCredentials())
}

// helmCredentials adds the user's own, which are not for Git.
func (f *Fetcher) helmCredentials() []Credential {
	if f.Access.Enforced {
		return f.Access.Credentials
	}
	return slices.Concat(f.Access.Credentials, f.Access.Operator.helmLogins())
}

func (f *Fetcher) choose(ctx context.Context, at giturl.Address, known []Credential) (Credential, error) {
	var best Credential
	longest := -1
	for _, c := range known {
		if prefix, err := giturl.Parse(c.URL); err == nil && prefix.Covers(at) && len(prefix.Segments()) > longest {
			best, longest = c, len(prefix.Segments())
		}
	}
	if password, given := at.User.Password(); given || at.User != nil && at.Scheme != "ssh" && longest < 0 {
		best.Username, best.Password = at.User.Username(), password
	} else if longest < 0 && f.Access.App != nil {
		return f.Access.App.credential(ctx, at)
	}
	if best.Unsupported != "" {
		return best, fmt.Errorf("its credential uses %s, which slipway does not support; give it a token, or use provideGitCreds", best.Unsupported)
	}
	if best.needsToken() {
		return f.withToken(ctx, best, at)
	}
	return best, nil
}

// isFor reports whether the credential's URL is on the same server as at.
func (c Credential) isFor(at giturl.Address) bool {
	own, err := giturl.Parse(c.URL)
	return err == nil && own.SameServer(at)
}

// header returns the value for Authorization, or "".
func (c Credential) header() string {
	switch {
	case c.authorization != "":
		return c.authorization
	case c.BearerToken != "":
		return "Bearer " + c.BearerToken
	case c.Username != "" || c.Password != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(c.Username+":"+c.Password))
	}
	return ""
}

// ErrWantsLogin is a server's refusal of a sidecar's request that had no login.
var ErrWantsLogin = errors.New("wants a login")

// loginError words a refusal by a server.
func (f *Fetcher) loginError(host string, c Credential, status int) error {
	detail := ""
	if status != 0 {
		detail = fmt.Sprintf(" (%d %s)", status, http.StatusText(status))
	}
	switch {
	case c.header() != "" || c.SSHPrivateKey != "" || c.sshCommand != "":
		return refusedLogin{fmt.Errorf("%s refused the login%s", host, detail)}
	case f.Access.Enforced:
		return fmt.Errorf("%s %w%s; add credentials for it to the project %q in SLIPWAY_POLICY",
			host, ErrWantsLogin, detail, f.Access.Project)
	}
	return fmt.Errorf("%s wants a login, or refused yours%s; log in with git, helm or docker", host, detail)
}
