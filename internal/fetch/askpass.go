package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/slipway/slipway/internal/giturl"
)

// AppLoginVariables are those that Argo CD adds to a request under provideGitCreds.
var AppLoginVariables = []string{
	"ARGOCD_GIT_ASKPASS_NONCE", "ARGOCD_GIT_AUTH_HEADER", "ARGOCD_GIT_BEARER_AUTH_HEADER", "GIT_SSH_COMMAND", "GIT_SSL_CERT",
	"ARGOCD_ASK_PASS_SOCK", "GIT_SSL_KEY", "GIT_SSL_NO_VERIFY",
}

// AppLogin is the login for an app's own repository. It serves that server only.
type AppLogin struct {
	URL  string
	vars map[string]string
	// lasting, if set, is used in place of vars.
	lasting *Credential
}

// NewAppLogin returns what a request's variables offer, or nil.
func NewAppLogin(repoURL string, vars map[string]string) *AppLogin {
	const logins = 5 // The other variables only go with one of these.
	for _, name := range AppLoginVariables[:logins] {
		if vars[name] != "" {
			return &AppLogin{URL: repoURL, vars: vars}
		}
	}
	return nil
}

// sshKeyOption matches the key's file in Argo CD's GIT_SSH_COMMAND.
var sshKeyOption = lazyRegexp(` -i (\S+)`)

// Lasting returns a copy that still works after the request, when the repo-server has withdrawn its nonce and its key files.
func (l *AppLogin) Lasting(ctx context.Context) (*AppLogin, error) {
	at, err := giturl.Parse(l.URL)
	if err != nil {
		return nil, err
	}
	c, err := l.credential(ctx, at)
	if option := sshKeyOption().FindStringSubmatch(c.sshCommand); option != nil && err == nil {
		var key []byte
		key, err = os.ReadFile(option[1])
		c.SSHPrivateKey, c.sshCommand = string(key), strings.Replace(c.sshCommand, option[0], "", 1)
	}
	return &AppLogin{URL: l.URL, lasting: &c}, err
}

func (l *AppLogin) credential(ctx context.Context, at giturl.Address) (c Credential, err error) {
	if own, err := giturl.Parse(l.URL); err != nil || at.Scheme == "oci" || !own.SameServer(at) {
		return c, nil
	}
	if l.lasting != nil {
		return *l.lasting, nil
	}
	read := func(variable string) string { data, _ := os.ReadFile(l.vars[variable]); return string(data) }
	c = Credential{sshCommand: l.vars["GIT_SSH_COMMAND"], ClientCert: read("GIT_SSL_CERT"), ClientKey: read("GIT_SSL_KEY"), Insecure: l.vars["GIT_SSL_NO_VERIFY"] == "true"}
	if _, value, ok := strings.Cut(cmp.Or(l.vars["ARGOCD_GIT_AUTH_HEADER"], l.vars["ARGOCD_GIT_BEARER_AUTH_HEADER"]), ":"); ok {
		c.authorization = strings.TrimSpace(value)
	} else if nonce := l.vars["ARGOCD_GIT_ASKPASS_NONCE"]; nonce != "" {
		c.Username, c.Password, err = askPass(ctx, cmp.Or(l.vars["ARGOCD_ASK_PASS_SOCK"], "/tmp/reposerver-ask-pass.sock"), nonce)
	}
	return c, err
}

// askPass does the job of Argo CD's askpass helper, so that no argocd program
// is needed. Both messages are a few strings, so well-known types carry them.
func askPass(ctx context.Context, socket, nonce string) (username, password string, err error) {
	conn, err := grpc.NewClient("unix:"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return "", "", err
	}
	defer conn.Close()
	var reply emptypb.Empty
	if err := conn.Invoke(ctx, "/askpass.AskPassService/GetCredentials", wrapperspb.String(nonce), &reply); err != nil {
		return "", "", fmt.Errorf("cannot ask the repo-server for the login (%s); share its ARGOCD_ASK_PASS_SOCK with the sidecar", status.Code(err))
	}
	fields := map[protowire.Number]string{}
	for rest := reply.ProtoReflect().GetUnknown(); len(rest) > 0; {
		number, kind, tagSize := protowire.ConsumeTag(rest)
		_, _, size := protowire.ConsumeField(rest)
		if size < 0 {
			return "", "", errors.New("the repo-server's login is malformed")
		}
		if kind == protowire.BytesType {
			fields[number], _ = protowire.ConsumeString(rest[tagSize:])
		}
		rest = rest[size:]
	}
	return fields[1], fields[2], nil
}
