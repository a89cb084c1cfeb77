package remote

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// GitHubAppID is the ID of the one app that a GitHub knows.
const GitHubAppID = "4242"

// GitHub follows the documented API for GitHub Apps, on a server of its own. Its Web server
// has files and Git repositories under OWNER/, for the tokens of that owner's installation.
type GitHub struct {
	API, Web *Server
	// PrivateKey is the app's, in the PEM form that GitHub gives.
	PrivateKey string

	key *rsa.PublicKey
	// accounts have the app installed. An installation's ID is its index plus 1.
	accounts []string

	mu       sync.Mutex
	lifetime time.Duration
	valid    map[string]gitHubToken
	tokens   []string
	jwts     []string
	refusals int
}

type gitHubToken struct {
	account string
	expires time.Time
}

// NewAppKey returns a private key, and that key in PEM.
func NewAppKey(t testing.TB) (*rsa.PrivateKey, string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.Must(t, err)
	return key, string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// StartGitHub returns a GitHub whose app is installed for the accounts. Both its servers have the same certificate.
func StartGitHub(t testing.TB, accounts ...string) *GitHub {
	key, text := NewAppKey(t)
	g := &GitHub{
		API: Start(t, Options{TLS: true}), Web: Start(t, Options{TLS: true}), PrivateKey: text,
		key: &key.PublicKey, accounts: accounts, lifetime: time.Hour, valid: map[string]gitHubToken{},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v3/app/installations", g.asApp(g.listInstallations))
	routes.HandleFunc("POST /api/v3/app/installations/{id}/access_tokens", g.asApp(g.createToken))
	g.API.Forward(routes)
	g.Web.Intercept(g.Refuses)
	return g
}

func sendJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}

func (g *GitHub) asApp(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		jwt := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		g.jwts = append(g.jwts, jwt)
		if fault := g.checkJWT(jwt); fault != "" {
			sendJSON(w, http.StatusUnauthorized, map[string]string{"message": fault})
			return
		}
		handle(w, r)
	}
}

// checkJWT uses no JWT library, so that it cannot share a mistake with the library that signs.
func (g *GitHub) checkJWT(jwt string) (fault string) {
	var parts [][]byte
	for part := range strings.SplitSeq(jwt, ".") {
		decoded, _ := base64.RawURLEncoding.DecodeString(part) // A bad part fails a check below.
		parts = append(parts, decoded)
	}
	var header struct{ Alg string }
	var claims struct {
		Iss      json.Number
		Iat, Exp int64
	}
	if len(parts) != 3 || json.Unmarshal(parts[0], &header) != nil || json.Unmarshal(parts[1], &claims) != nil {
		return "the JWT is malformed"
	}
	signed, now := sha256.Sum256([]byte(jwt[:strings.LastIndexByte(jwt, '.')])), time.Now().Unix()
	switch {
	case claims.Iss != GitHubAppID:
		return "there is no such app"
	case header.Alg != "RS256" || rsa.VerifyPKCS1v15(g.key, crypto.SHA256, signed[:], parts[2]) != nil:
		return "the signature is wrong"
	case claims.Iat == 0 || claims.Iat > now:
		return "iat is not in the past"
	case claims.Exp <= now || claims.Exp > now+600:
		return "exp is not within the next ten minutes"
	}
	return ""
}

func (g *GitHub) listInstallations(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, err := strconv.Atoi(r.FormValue("per_page"))
	if err != nil {
		size = 30
	}
	listed := []json.RawMessage{}
	for i, account := range g.accounts {
		if i/min(size, 100) == max(page, 1)-1 {
			listed = append(listed, fmt.Appendf(nil, `{"id": %d, "account": {"login": %q}}`, i+1, account))
		}
	}
	sendJSON(w, http.StatusOK, listed)
}

func (g *GitHub) createToken(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(g.accounts) {
		sendJSON(w, http.StatusNotFound, map[string]string{"message": "Not Found"})
		return
	}
	token, expires := "ghs_"+rand.Text(), time.Now().Add(g.lifetime).Truncate(time.Second)
	g.valid[token] = gitHubToken{g.accounts[id-1], expires}
	g.tokens = append(g.tokens, token)
	sendJSON(w, http.StatusCreated, map[string]string{"token": token, "expires_at": expires.UTC().Format(time.RFC3339)})
}

// Refuses answers a request to Web that has no valid token for the owner in its path.
func (g *GitHub) Refuses(w http.ResponseWriter, r *http.Request) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	user, password, _ := r.BasicAuth()
	token, owner := g.valid[password], strings.Split(r.URL.Path, "/")[1]
	if user == "x-access-token" && time.Now().Before(token.expires) && strings.EqualFold(token.account, owner) {
		return false
	}
	g.refusals++
	w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
	w.WriteHeader(http.StatusUnauthorized)
	return true
}

// SetLifetime applies to the tokens that are issued from now on.
func (g *GitHub) SetLifetime(lifetime time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lifetime = lifetime
}

// Revoke ends all tokens.
func (g *GitHub) Revoke() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.valid)
}

// Counts returns how many tokens the API has issued, and how many requests Web has refused.
func (g *GitHub) Counts() (tokens, refusals int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.tokens), g.refusals
}

// Secrets returns a line of the private key, and each token and JWT so far, in each form in which it is sent.
func (g *GitHub) Secrets() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	secrets := slices.Concat(g.tokens, g.jwts, strings.Split(g.PrivateKey, "\n")[10:11])
	for _, token := range g.tokens {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)))
	}
	return secrets
}
