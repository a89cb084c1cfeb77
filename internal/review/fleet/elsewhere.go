package fleet

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/repo"
)

// elsewhere holds what was read in other Git repositories, and at other revisions of the checkout.
type elsewhere struct {
	repositories []otherRepository
	// fetchers names the apps that fetch the checkout by its URL, as a remote Kustomize base does.
	fetchers []string
}

type otherRepository struct {
	tree       repo.Tree
	location   argocd.Location
	isCheckout bool
	// readers maps each read to the apps that made it. A read by Argo CD itself, such as of .argocd-source.yaml, has the empty name.
	readers map[repo.Read][]string
}

func (l *Loader) readsElsewhere(b bothSides) (e elsewhere) {
	for repository, location := range l.sources.Others() {
		other := otherRepository{repository.Tree, location, l.sources.IsCheckout(location.RepoURL), map[repo.Read][]string{}}
		add := func(reads []repo.Read, app string) {
			for _, read := range reads {
				read.Digest = repo.Digest{}
				other.readers[read] = append(other.readers[read], app)
			}
		}
		reads, _ := repository.Files.Reads()
		add(reads, "")
		for n := range b.top().all() {
			add(n.actual.readsIn(repository), n.String())
		}
		e.repositories = append(e.repositories, other)
	}
	isCheckout := func(ref fetch.Ref) bool { return l.sources.IsCheckout(ref.URL) }
	for n := range b.after.top.all() {
		for _, inputs := range n.actual.inputs {
			if slices.ContainsFunc(inputs.Repositories, isCheckout) {
				e.fetchers = append(e.fetchers, n.String())
			}
		}
	}
	e.fetchers = distinct(e.fetchers)
	return e
}

// describe says where else a file of this name is read, or returns "".
func (e elsewhere) describe(name string) string {
	var notes []string
	for _, other := range e.repositories {
		what, apps := "it", other.readers[repo.Read{Op: repo.OpRead, Name: name}]
		if dir := path.Dir(name); len(apps) == 0 && dir != "." {
			if kind, _ := repo.New(other.tree).Kind(name); kind == repo.Missing {
				what, apps = "its directory", other.readers[repo.Read{Op: repo.OpList, Name: dir}]
			}
		}
		if len(apps) == 0 {
			continue
		}
		apps = slices.DeleteFunc(distinct(apps), func(app string) bool { return app == "" })
		who := cmp.Or(phrase.SomeOf(apps, 3), "Argo CD itself")
		if other.isCheckout {
			const format = "%s is read at %s by %s, and that is not the branch under review"
			notes = append(notes, fmt.Sprintf(format, what, other.location.TargetRevision, who))
		} else {
			const format = "%s is read from %s by %s; if that is this repository, give --repo-map %[2]s=."
			notes = append(notes, fmt.Sprintf(format, what, fetch.Redact(other.location.RepoURL), who))
		}
	}
	return strings.Join(distinct(notes), "; ")
}
