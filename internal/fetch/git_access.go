package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/manifest"
)

// aim sets git up to reach url, and nothing else. Secrets travel in the
// environment and in files, never in arguments, which any process can see.
func (g *gitRemote) aim(ctx context.Context, url string) (err error) {
	access := g.fetcher.Access
	protocols := []string{"https", "http", "ssh"}
	if !access.Enforced || url == access.OwnRepository {
		protocols = append(protocols, "git", "file")
	}
	g.at, err = giturl.Parse(url)
	if err != nil || !slices.Contains(protocols, g.at.Scheme) {
		return errors.New("is not a Git URL over " + strings.Join(protocols, ", "))
	}
	g.credential, err = g.fetcher.choose(ctx, g.at, access.Credentials)
	if err != nil {
		return err
	}
	g.url = WithoutLogin(url)
	g.env = slices.DeleteFunc(slices.Clone(access.Operator.Env), func(entry string) bool {
		// Inside a hook, the user's variables point at their own repository.
		usersOwn := strings.HasPrefix(entry, "GIT_SS") || strings.HasPrefix(entry, "GIT_ASKPASS=") || strings.HasPrefix(entry, "GIT_CONFIG")
		return strings.HasPrefix(entry, "GIT_") && (access.Enforced || !usersOwn)
	})
	g.env = append(g.env, "GIT_DIR="+g.gitDir, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL="+strings.Join(protocols, ":"), "LC_ALL=C")
	config := []string{
		"core.autocrlf=false", "gc.auto=0", "maintenance.auto=false", "fetch.recurseSubmodules=false", "fetch.unpackLimit=1",
		"http.lowSpeedLimit=1", fmt.Sprintf("http.lowSpeedTime=%.0f", max(1, g.fetcher.answerTime().Seconds())),
	}
	var way route
	if access.Enforced {
		g.env = append(g.env, "HOME="+g.dir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "SSH_AUTH_SOCK=", "SSH_ASKPASS=")
	}
	if access.Enforced && g.at.Scheme != "file" {
		way, err = g.fetcher.route(ctx, g.at, g.credential)
		if err != nil {
			return err
		}
	}
	if g.at.Scheme == "ssh" {
		err = g.overSSH(way)
	} else {
		config, err = g.overHTTP(way, config)
	}
	count := 0
	if !access.Enforced {
		count, _ = strconv.Atoi(access.Operator.get("GIT_CONFIG_COUNT"))
	}
	for _, setting := range config {
		key, value, _ := strings.Cut(setting, "=")
		g.env = append(g.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	g.env = append(g.env, fmt.Sprint("GIT_CONFIG_COUNT=", count))
	return err
}

func (g *gitRemote) secretFile(name, content string) (string, error) {
	name = filepath.Join(g.dir, name)
	return name, os.WriteFile(name, append(manifest.Clean([]byte(strings.TrimSpace(content))), '\n'), 0o600)
}

func (g *gitRemote) overHTTP(way route, config []string) ([]string, error) {
	c, operator := g.credential, g.fetcher.Access.Operator
	if g.fetcher.Access.Enforced || c.header() != "" {
		config = append(config, "http.followRedirects=false")
	}
	if c.header() != "" {
		config = append(config, "http.extraHeader=Authorization: "+c.header())
	}
	if way.proxy != nil {
		config = append(config, "http.proxy="+way.proxy.String())
	} else if len(way.addrs) > 0 {
		var addrs []string
		for _, addr := range way.addrs {
			if strings.Contains(addr, ":") {
				addr = "[" + addr + "]"
			}
			addrs = append(addrs, addr)
		}
		config = append(config, "http.proxy=", "http.curloptResolve="+g.at.Endpoint()+":"+strings.Join(addrs, ","))
	}
	if c.Insecure {
		config = append(config, "http.sslVerify=false")
	}
	if authorities := cmp.Or(operator.authorityFile(g.at.Host), operator.get("SSL_CERT_FILE")); authorities != "" {
		config = append(config, "http.sslCAInfo="+authorities)
	}
	if c.ClientCert == "" {
		return config, nil
	}
	cert, certErr := g.secretFile("client.crt", c.ClientCert)
	key, keyErr := g.secretFile("client.key", c.ClientKey)
	return append(config, "http.sslCert="+cert, "http.sslKey="+key), errors.Join(certErr, keyErr)
}

func (g *gitRemote) overSSH(way route) error {
	c, enforced := g.credential, g.fetcher.Access.Enforced
	if !enforced && c.SSHPrivateKey == "" {
		return nil // The user's own ssh settings apply.
	}
	command := cmp.Or(c.sshCommand, "ssh")
	option := func(text string) { command += " -o '" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	option("BatchMode=yes")
	option("ConnectTimeout=10")
	if c.SSHPrivateKey != "" {
		key, err := g.secretFile("identity", c.SSHPrivateKey)
		if err != nil {
			return err
		}
		option("IdentityFile=" + strconv.Quote(key))
		option("IdentitiesOnly=yes")
	}
	if c.Insecure {
		option("StrictHostKeyChecking=no")
		option("UserKnownHostsFile=" + os.DevNull)
	}
	if enforced {
		// ssh takes the first value of each option, so Argo CD's own command keeps its.
		known := g.at.Host
		if g.at.Port != "22" {
			known = "[" + g.at.Host + "]:" + g.at.Port
		}
		command += " -F " + os.DevNull
		option("HostName=" + preferIPv4(way.addrs))
		option("HostKeyAlias=" + known)
		option("StrictHostKeyChecking=yes")
		option("UserKnownHostsFile=" + strconv.Quote(g.fetcher.Access.Operator.knownHostsFile()))
		if c.SSHPrivateKey == "" && c.sshCommand == "" {
			option("PubkeyAuthentication=no") // A key in the sidecar's home is no project's.
		}
	}
	g.env = append(g.env, "GIT_SSH_COMMAND="+command, "GIT_SSH_VARIANT=ssh")
	return nil
}

// preferIPv4 picks the one address that ssh takes. Few clusters route IPv6.
func preferIPv4(addrs []string) string {
	return addrs[max(0, slices.IndexFunc(addrs, func(addr string) bool { return !strings.Contains(addr, ":") }))]
}
