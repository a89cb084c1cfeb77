package fetch

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"sigs.k8s.io/yaml"
)

// Operator is the process environment's part in fetching.
type Operator struct {
	// Env is what Git and credential helpers run with.
	Env []string
}

func (o Operator) get(names ...string) string {
	for _, name := range names {
		for _, entry := range o.Env {
			if value, ok := strings.CutPrefix(entry, name+"="); ok && value != "" {
				return value
			}
		}
	}
	return ""
}

// helperEnv is what a credential helper runs with. Under the stock server, Env also holds an Application's
// variables, which must not steer a helper. Nor does a helper need slipway's own settings and passwords.
func (o Operator) helperEnv() []string {
	env := []string{}
	for _, entry := range o.Env {
		name, _, _ := strings.Cut(entry, "=")
		prefix, _, _ := strings.Cut(name, "_")
		isWithheld := slices.Contains([]string{"ARGOCD", "PARAM", "SLIPWAY"}, prefix) || slices.Contains(AppLoginVariables, name)
		// KUBE_API_VERSIONS can be too long for a program to start with.
		if !isWithheld && name != "KUBE_API_VERSIONS" && name != "PWD" {
			env = append(env, entry)
		}
	}
	return env
}

func (o Operator) proxies() httpproxy.Config {
	return httpproxy.Config{
		HTTPProxy: o.get("HTTP_PROXY", "http_proxy"), HTTPSProxy: o.get("HTTPS_PROXY", "https_proxy"), NoProxy: o.get("NO_PROXY", "no_proxy"),
	}
}

// authorityFile returns the file of a host's own CAs that Argo CD keeps, or "".
func (o Operator) authorityFile(host string) string {
	name := filepath.Join(cmp.Or(o.get("ARGOCD_TLS_DATA_PATH"), "/app/config/tls"), host)
	if info, err := os.Stat(name); err != nil || info.IsDir() {
		return ""
	}
	return name
}

func (o Operator) knownHostsFile() string {
	return filepath.Join(cmp.Or(o.get("ARGOCD_SSH_DATA_PATH"), "/app/config/ssh"), "ssh_known_hosts")
}

func (o Operator) helmConfig(variable, name string) string {
	base := filepath.Join(o.get("HOME"), ".config")
	if runtime.GOOS == "darwin" {
		base = filepath.Join(o.get("HOME"), "Library", "Preferences")
	}
	home := cmp.Or(o.get("HELM_CONFIG_HOME"), filepath.Join(cmp.Or(o.get("XDG_CONFIG_HOME"), base), "helm"))
	return cmp.Or(o.get(variable), filepath.Join(home, name))
}

// registryLoginFiles are where helm and docker keep theirs.
func (o Operator) registryLoginFiles() []string {
	return []string{
		o.helmConfig("HELM_REGISTRY_CONFIG", "registry/config.json"),
		filepath.Join(cmp.Or(o.get("DOCKER_CONFIG"), filepath.Join(o.get("HOME"), ".docker")), "config.json"),
	}
}

// helmLogins returns what the user gave to `helm repo add`.
func (o Operator) helmLogins() []Credential {
	read := func(name string) string { data, _ := os.ReadFile(name); return string(data) }
	var file struct {
		Repositories []struct {
			Name, URL, Username, Password, CertFile, KeyFile, CAFile string
			Insecure                                                 bool `json:"insecure_skip_tls_verify"`
		}
	}
	_ = yaml.Unmarshal([]byte(read(o.helmConfig("HELM_REPOSITORY_CONFIG", "repositories.yaml"))), &file) // Most users have none.
	var logins []Credential
	for _, r := range file.Repositories {
		logins = append(logins, Credential{
			Name: r.Name, URL: r.URL, Username: r.Username, Password: r.Password,
			ClientCert: read(r.CertFile), ClientKey: read(r.KeyFile), Insecure: r.Insecure, authorityFile: r.CAFile,
		})
	}
	return logins
}
