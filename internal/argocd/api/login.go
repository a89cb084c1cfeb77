package api

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
)

// TokenVariable holds the token, as it does for the argocd program.
const TokenVariable = "ARGOCD_AUTH_TOKEN"

// login says where a server is, and how to log in to it.
type login struct {
	// base is the server's URL, with its root path and no final slash.
	base  string
	token string
	// tokenSource names where the token came from, for errors.
	tokenSource string
	tls         *tls.Config
}

// configFile is the file that `argocd login` writes.
type configFile struct {
	CurrentContext string `json:"current-context"`
	Contexts       []configContext
	Servers        []configServer
	Users          []configUser
}

type configContext struct{ Name, Server, User string }

type configServer struct {
	Server    string
	Insecure  bool
	PlainText bool   `json:"plain-text"`
	RootPath  string `json:"grpc-web-root-path"`
	CA        []byte `json:"certificate-authority-data"`
	ClientCrt []byte `json:"client-certificate-data"`
	ClientKey []byte `json:"client-certificate-key-data"`
}

type configUser struct {
	Name  string
	Token string `json:"auth-token"`
}

// findLogin takes the token from TokenVariable, or else from the config file. Unlike the
// argocd program, it never sends the token of the current context to another context's server.
func findLogin(options Options) (login, error) {
	address, hasScheme, err := parseAddress(options.Server)
	if err != nil {
		return login{}, err
	}
	file := configPath()
	config, err := readConfig(file)
	if err != nil {
		return login{}, err
	}
	server, token := config.entryFor(address)
	if !hasScheme && server.PlainText {
		address.Scheme = "http"
	}
	if address.Scheme == "http" && !server.PlainText {
		token = "" // That token was issued over TLS, and is not to travel without it.
	}
	rootPath := cmp.Or(strings.Trim(address.Path, "/"), strings.Trim(server.RootPath, "/"))
	l := login{base: strings.TrimSuffix(address.Scheme+"://"+address.Host+"/"+rootPath, "/"), token: token, tokenSource: file}
	if given := strings.TrimSpace(os.Getenv(TokenVariable)); given != "" {
		l.token, l.tokenSource = given, TokenVariable
	}
	l.tls, err = server.tlsConfig(options.Insecure)
	if err != nil {
		return login{}, fmt.Errorf("%s: %s: %w", file, server.Server, err)
	}
	return l, nil
}

// parseAddress takes a URL, or HOST[:PORT] as the argocd program does.
func parseAddress(text string) (_ *url.URL, hasScheme bool, err error) {
	hasScheme = strings.Contains(text, "://")
	if !hasScheme {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return nil, false, errors.New("--server must be a URL such as https://argocd.example.com, or HOST:PORT")
	case address.User != nil || address.RawQuery != "":
		return nil, false, fmt.Errorf("--server cannot hold a login or a query; put the token in %s", TokenVariable)
	}
	return address, hasScheme, nil
}

// configPath follows the argocd program, which prefers its older directory if that exists.
func configPath() string {
	if dir := os.Getenv("ARGOCD_CONFIG_DIR"); dir != "" {
		return filepath.Join(dir, "config")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	if _, err := os.Stat(filepath.Join(home, ".argocd")); err == nil {
		return filepath.Join(home, ".argocd", "config")
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "argocd", "config")
}

func readConfig(file string) (config configFile, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	if err != nil {
		return config, err
	}
	// The parser's error may quote a token.
	if yaml.Unmarshal(manifest.Clean(data), &config) != nil {
		return config, fmt.Errorf("%s: is no valid config file of the argocd program; run `argocd login` again", file)
	}
	return config, nil
}

// entryFor returns the settings and the token for a server. Of several contexts for that server, the current context comes first.
func (c configFile) entryFor(address *url.URL) (server configServer, token string) {
	contexts := c.Contexts
	if i := slices.IndexFunc(contexts, func(context configContext) bool { return context.Name == c.CurrentContext }); i >= 0 {
		contexts = slices.Concat(contexts[i:i+1], contexts)
	}
	for _, context := range contexts {
		i := slices.IndexFunc(c.Servers, func(s configServer) bool { return s.Server == context.Server })
		if i < 0 || !c.Servers[i].isAt(address) {
			continue
		}
		for _, user := range c.Users {
			if user.Name == context.User {
				token = user.Token
			}
		}
		return c.Servers[i], token
	}
	return configServer{}, ""
}

func (s configServer) isAt(address *url.URL) bool {
	withPort := func(host string) string {
		if _, _, err := net.SplitHostPort(host); err == nil {
			return host
		}
		if s.PlainText {
			return host + ":80"
		}
		return host + ":443"
	}
	rootPath := strings.Trim(address.Path, "/")
	return strings.EqualFold(withPort(s.Server), withPort(address.Host)) && (rootPath == "" || rootPath == strings.Trim(s.RootPath, "/"))
}

func (s configServer) tlsConfig(insecure bool) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: insecure || s.Insecure} //nolint:gosec // The user asks for it.
	if len(s.CA) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(s.CA) {
			return nil, errors.New("certificate-authority-data holds no certificate")
		}
	}
	if len(s.ClientCrt)+len(s.ClientKey) > 0 {
		certificate, err := tls.X509KeyPair(s.ClientCrt, s.ClientKey)
		if err != nil {
			return nil, fmt.Errorf("the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
