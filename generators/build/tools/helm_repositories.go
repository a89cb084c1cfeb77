package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
)

// login is one that the build itself gives. The project's stay with the worker.
type login struct {
	username, password string
	onStdin            bool
}

// repositoriesDir has a file for each repository and registry that the build has
// added, which holds its URL. Calls may run at once, so they share no file.
func repositoriesDir() string { return filepath.Join(os.Getenv("HOME"), ".slipway-repositories") }

func (l *login) addRepository(_ *generators.Input, args []string) error {
	if len(args) != 2 {
		return errors.New("usage: helm repo add NAME URL")
	}
	return l.add(args[0], args[1])
}

func (l *login) addRegistry(_ *generators.Input, args []string) error {
	if len(args) != 1 {
		return errors.New("usage: helm registry login HOST")
	}
	address := "oci://" + strings.TrimPrefix(args[0], "oci://")
	return l.add(address, address)
}

func (l *login) add(name, address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return fmt.Errorf("the URL of %s is not valid", name)
	}
	if l.onStdin {
		text, err := readArg("-")
		if err != nil {
			return err
		}
		l.password = strings.TrimRight(string(text), "\r\n")
	}
	if l.username != "" {
		parsed.User = url.UserPassword(l.username, l.password)
	}
	return emit(filepath.Join(repositoriesDir(), url.QueryEscape(name)), []byte(parsed.String()), true)
}

// repositories returns the URLs of those that were added, by name.
func repositories() map[string]string {
	found := map[string]string{}
	entries, _ := os.ReadDir(repositoriesDir()) // Most builds add none.
	for _, e := range entries {
		name, _ := url.QueryUnescape(e.Name())
		address, _ := os.ReadFile(filepath.Join(repositoriesDir(), e.Name()))
		found[name] = string(address)
	}
	return found
}

func listRepositories(*generators.Input, []string) error {
	text, added := "NAME\tURL", repositories()
	for _, name := range slices.Sorted(maps.Keys(added)) {
		text += "\n" + name + "\t" + fetch.WithoutLogin(added[name])
	}
	return printLine(text)
}

// withRepositories gives a chart's Ref the URL and login of what the build has added.
type withRepositories struct{ fetch.Getter }

func (w withRepositories) Get(ctx context.Context, ref fetch.Ref) (fetch.Download, error) {
	if ref.Kind != fetch.Chart {
		return w.Getter.Get(ctx, ref)
	}
	for name, address := range repositories() {
		plain := strings.TrimRight(fetch.WithoutLogin(address), "/")
		if ref.URL == "@"+name || ref.URL == "alias:"+name {
			ref.URL = address
			break
		}
		if rest, below := strings.CutPrefix(ref.URL+"/", plain+"/"); below {
			ref.URL = strings.TrimRight(strings.TrimRight(address, "/")+"/"+rest, "/")
		}
	}
	return w.Getter.Get(ctx, ref)
}
