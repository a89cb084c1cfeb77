package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// Locate makes the Request for an app's directory on this machine, from the
// process's environment under Argo CD and otherwise from Git. The repository's
// root is found unless it is given.
func Locate(dir, root string) (render.Request, error) {
	given := dir
	dir, err := realDir(dir)
	if err != nil {
		return render.Request{}, err
	}
	req := render.Request{App: render.App{Env: map[string]string{}}}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "ARGOCD_") || strings.HasPrefix(name, "KUBE_") || strings.HasPrefix(name, "GIT_SS") {
			req.App.Env[name] = value
		}
	}
	_, underArgoCD := req.App.Env[generators.AppName]
	before, after, inRequest := strings.Cut(dir, repo.StockWorkDir)
	switch {
	case root != "":
		req.Files.Root, err = realDir(root)
		if err != nil {
			return render.Request{}, err
		}
	case underArgoCD && inRequest:
		id, _, _ := strings.Cut(after, "/")
		req.Files.Root = before + repo.StockWorkDir + id
		if holdsOnlyMarker(req.Files.Root) {
			return render.Request{}, errors.New("the request holds only .git/HEAD; the install for monorepos needs `slipway serve`")
		}
	default:
		req.Files.Root = cmp.Or(repo.CheckoutOf(dir), dir)
	}
	req.App.Path, err = filepath.Rel(req.Files.Root, dir)
	if err != nil || !filepath.IsLocal(req.App.Path) {
		return render.Request{}, fmt.Errorf("%s is not inside the repository at %s", dir, req.Files.Root)
	}
	if !underArgoCD {
		req.App.Path = cmp.Or(PathIn(req.Files.Root, given), req.App.Path)
		describeCheckout(&req)
	} else if inRequest {
		Place(&req.App, followLinks(req, dir, req.App.Env[generators.SourcePath]))
	}
	return req, nil
}

// holdsOnlyMarker reports whether the repo-server's exclusions have left no file of a request but .git/HEAD.
func holdsOnlyMarker(root string) bool {
	holdsOnly := func(dir, name string) bool {
		entries, _ := os.ReadDir(dir) // The render reports a directory that cannot be read.
		return len(entries) == 1 && entries[0].Name() == name
	}
	return holdsOnly(filepath.Join(root, ".git"), "HEAD") && holdsOnly(root, ".git")
}

// PathIn returns the path to dir from the root, or "". Its links are kept, since an
// Application would name the link, which may lead elsewhere at another revision.
func PathIn(root, dir string) string {
	dir, _ = filepath.Abs(dir) // Without a working directory, the root is not found either.
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if resolved, _ := realDir(above); resolved == root {
			rel, _ := filepath.Rel(above, dir)
			return rel
		}
	}
	return ""
}

// followLinks returns the Application's path as it is once links are followed,
// given the directory that it led to. Only its end may have been sent.
func followLinks(req render.Request, dir, sourcePath string) string {
	parts := strings.Split(path.Join(".", sourcePath), "/")
	for i := range parts {
		if reached, _ := realDir(filepath.Join(req.Files.Root, path.Join(parts[i:]...))); reached == dir {
			return path.Join(path.Join(parts[:i]...), req.App.Path)
		}
	}
	return sourcePath
}

// Place works out what part of the repository Argo CD sent. With
// manifest-generate-paths, Path is only the end of the Application's own path.
func Place(app *render.App, sourcePath string) {
	whole, sent := path.Join(".", sourcePath), path.Clean(app.Path)
	if !filepath.IsLocal(whole) || whole == sent {
		return
	}
	if sent == "." {
		app.Path, app.SentPath = whole, whole
	} else if prefix, ok := strings.CutSuffix(whole, "/"+sent); ok {
		app.Path, app.SentPath = whole, prefix
	}
}

func realDir(dir string) (string, error) {
	info, err := os.Stat(dir)
	switch {
	case os.IsNotExist(err):
		return "", fmt.Errorf("%s: %w", dir, cmp.Or(repo.WhyMissing(dir), errors.New("no such directory")))
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s: is a file; name a directory", dir)
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// describeCheckout fills in the variables that Argo CD would have set.
func describeCheckout(req *render.Request) {
	var revision, url string
	if repo.CheckoutOf(req.Files.Root) != "" {
		found := make(chan string)
		go func() { found <- git.Ask(req.Files.Root, "config", "--get", "remote.origin.url") }()
		revision = git.Commit(req.Files.Root, "HEAD")
		url = <-found
	}
	defaults := map[string]string{
		generators.AppNamespace:   "default",
		generators.ProjectName:    "default",
		generators.RepoURL:        url,
		generators.SourcePath:     req.App.Path,
		generators.TargetRevision: "HEAD",
	}
	SetRevision(defaults, cmp.Or(req.App.Env[generators.Revision], revision))
	for name, value := range defaults {
		req.App.Env[name] = cmp.Or(req.App.Env[name], value)
	}
}

// SetRevision sets the three variables that give the revision.
func SetRevision(env map[string]string, revision string) {
	env[generators.Revision] = revision
	env[generators.RevisionShort] = revision[:min(7, len(revision))]
	env[generators.RevisionShort8] = revision[:min(8, len(revision))]
}
