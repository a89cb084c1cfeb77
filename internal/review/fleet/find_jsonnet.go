package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// program is the Jsonnet file that a root file's objects come from.
type program struct {
	repository *argocd.Repository
	path       string
	// reads holds what the evaluation read in the checkout, even if it then failed.
	reads []repo.Read
}

// importReads returns what a Jsonnet file's evaluation read in the checkout, besides the file itself.
func (f rootFile) importReads() []repo.Read {
	if f.program == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.program.reads), func(r repo.Read) bool { return r.Name == f.name })
}

func isJsonnet(name string) bool { return path.Ext(name) == ".jsonnet" }

const argoCDLibrary = `argoproj\.v1alpha1\.app|argo-?cd-libsonnet`

var (
	jsonnetImport = regexp.MustCompile(`\bimport(?:str)?\s*@?["']([^"'\n]+)["']`)
	// An app needs both its group and its kind. A use of the generated library for Argo CD, which need not be committed, gives both.
	jsonnetAppGroup = regexp.MustCompile(`argoproj\.io(/v1alpha1|["'])|` + argoCDLibrary)
	jsonnetAppKind  = regexp.MustCompile(`["']Application(Set)?["']|kind: *Application|` + argoCDLibrary)
)

// importGraph tells which Jsonnet files may give an app. To evaluate them all would be slow, and would download their libraries.
type importGraph struct {
	files *repo.FS
	nodes map[string]importNode
}

type importNode struct {
	hasGroup, hasKind bool
	imports           []string
}

// mayGiveApp reports whether a file and the files that it imports mention an app's group and kind.
func (g importGraph) mayGiveApp(entry string) bool {
	var hasGroup, hasKind bool
	seen := map[string]bool{}
	for queue := []string{entry}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		n := g.node(name)
		hasGroup, hasKind = hasGroup || n.hasGroup, hasKind || n.hasKind
		if hasGroup && hasKind {
			return true
		}
		for _, imported := range n.imports {
			queue = append(queue, g.resolve(imported, name, entry)...)
		}
	}
	return false
}

func (g importGraph) node(name string) importNode {
	n, isRead := g.nodes[name]
	if isRead {
		return n
	}
	data, _ := g.files.ReadFile(name) // A file that cannot be read cannot be imported either.
	text := manifest.Readable(data)
	n.hasGroup, n.hasKind = jsonnetAppGroup.Match(text), jsonnetAppKind.Match(text)
	for _, match := range jsonnetImport.FindAllSubmatch(text, -1) {
		n.imports = append(n.imports, string(match[1]))
	}
	g.nodes[name] = n
	return n
}

// resolve returns each file that an import may mean: beside the importer, or in a library at or above the entry file.
func (g importGraph) resolve(imported, importer, entry string) (names []string) {
	if beside := path.Join(path.Dir(importer), imported); g.files.IsFile(beside) {
		return []string{beside}
	}
	for dir := entry; dir != "."; {
		dir = path.Dir(dir)
		for _, library := range []string{".", "lib", "vendor"} {
			if name := path.Join(dir, library, imported); g.files.IsFile(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// withPrograms evaluates the Jsonnet among a root's files. It leaves out a found file that gives nothing for Argo CD.
func (l *Loader) withPrograms(ctx context.Context, checkout *argocd.Repository, files []rootFile) []rootFile {
	var graph importGraph
	files = slices.DeleteFunc(files, func(f rootFile) bool {
		if f.program == nil || !f.found {
			return false
		}
		if graph.files == nil {
			graph = importGraph{repo.New(f.program.repository.Tree), map[string]importNode{}}
		}
		return slices.Contains(strings.Split(path.Dir(f.name), "/"), "vendor") || !graph.mayGiveApp(f.program.path)
	})
	l.inParallel(len(files), func(i int) {
		if f := &files[i]; f.program != nil {
			f.objects, f.err = l.evaluate(ctx, checkout, f.program)
		}
	})
	return slices.DeleteFunc(files, func(f rootFile) bool {
		return f.program != nil && f.found && f.err == nil && !slices.ContainsFunc(f.objects, isForArgoCD)
	})
}

// evaluate renders a Jsonnet file in a worker, with no settings.
func (l *Loader) evaluate(ctx context.Context, checkout *argocd.Repository, p *program) ([]manifest.Object, error) {
	base := l.options.Base
	base.App.Params = []string{"generator=jsonnet", "jsonnet.main=" + path.Base(p.path), "allowEmpty=true"}
	base.App.Dialect = generators.Dialect{NoSettingsFile: true, NoParameters: true, AllEnvironments: true}
	base.App.Secrecy = render.Secrecy{Decoys: generators.Decoys{Maker: l.sameShape}}
	env := map[string]string{}
	maps.Copy(env, base.App.Env)
	a := &attempt{requests: []argocd.Request{p.repository.Request(base, path.Dir(p.path), env)}}
	err := a.renderSources(l.fromMemo(ctx, &side{checkout: checkout}, a))
	p.reads = a.readsIn(checkout)
	if a.secrets.HasValues {
		// The objects of a root file have no decoys, by which their secrets could be hidden.
		err = errors.New("it reads an encrypted file")
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nif it needs arguments, libraries or keys, give --app an Application that renders it with those", err)
	}
	return render.Objects(a.manifests)
}
