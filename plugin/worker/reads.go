package worker

import (
	"context"
	"errors"
	"path"

	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/repo"
)

// A worker that expands an ApplicationSet opens no repository. It asks its parent for each read,
// because the parent knows where a URL leads, and must account for each file that a generator reads.

type repositoryID struct{ URL, Revision string }

type readRequest struct {
	Repository repositoryID
	Op         repo.Op
	Name       string
}

// readResult has either an Error, or the field for the request's Op.
type readResult struct {
	Info    repo.Info
	Entries []repo.Entry
	Data    []byte
	Error   string
}

// repositoryReader answers the reads of one task, in the parent.
type repositoryReader struct {
	expansion *Expansion
	opened    map[repositoryID]*repo.FS
	// failure is the last read's error. Such an error ends the task.
	failure error
}

func (r *repositoryReader) read(ctx context.Context, request readRequest) *readResult {
	var result readResult
	result, r.failure = r.tryRead(ctx, request)
	if pathErr, ok := r.failure.(*repo.PathError); ok { //nolint:errorlint // Only an outermost path is added again by the worker.
		result.Error = pathErr.Err.Error()
	} else if r.failure != nil {
		result.Error = r.failure.Error()
	}
	return &result
}

func (r *repositoryReader) tryRead(ctx context.Context, request readRequest) (result readResult, err error) {
	files, err := r.open(ctx, request.Repository)
	if err != nil {
		return result, err
	}
	switch request.Op {
	case repo.OpStat:
		result.Info, err = files.Lstat(request.Name)
	case repo.OpList:
		result.Entries, err = files.ReadDir(request.Name)
	case repo.OpRead:
		result.Data, err = files.ReadFile(request.Name)
	}
	return result, err
}

func (r *repositoryReader) open(ctx context.Context, id repositoryID) (*repo.FS, error) {
	if files := r.opened[id]; files != nil {
		return files, nil
	}
	files, err := r.expansion.openRepository(ctx, id.URL, id.Revision)
	if err != nil {
		return nil, err
	}
	if r.opened == nil {
		r.opened = map[repositoryID]*repo.FS{}
	}
	r.opened[id] = files
	return files, nil
}

// withCause lets errors.Is find a failed read's error in the task's error, of which the worker sent only the text.
func (r *repositoryReader) withCause(err error) error {
	if r.failure == nil {
		return err
	}
	return cause.Reword(r.failure, err.Error())
}

// parentRepositories holds the repositories of one task, in the worker.
type parentRepositories struct {
	child  *child
	opened map[repositoryID]*repo.FS
}

func (r parentRepositories) open(_ context.Context, url, revision string) (*repo.FS, error) {
	id := repositoryID{url, revision}
	if files := r.opened[id]; files != nil {
		return files, nil
	}
	tree := parentTree{child: r.child, id: id, listings: map[string][]repo.Entry{}, kinds: map[string]repo.Kind{}}
	// The first read opens the repository, and every Git generator lists the root.
	if _, err := tree.ReadDir("."); err != nil {
		return nil, err
	}
	r.opened[id] = repo.New(tree)
	return r.opened[id], nil
}

// parentTree is a repo.Tree for one goroutine. It keeps the listings, which spares most of the messages.
type parentTree struct {
	child    *child
	id       repositoryID
	listings map[string][]repo.Entry
	kinds    map[string]repo.Kind
}

func (t parentTree) ask(op repo.Op, name string) (readResult, error) {
	result := t.child.exchange(workerMessage{Read: &readRequest{t.id, op, name}}).Read
	switch {
	case result == nil:
		return readResult{}, context.Cause(t.child.ctx)
	case result.Error != "":
		return readResult{}, errors.New(result.Error)
	}
	return *result, nil
}

// Lstat does not say whether a file in a listing is executable, which no generator asks.
func (t parentTree) Lstat(name string) (repo.Info, error) {
	if kind := t.kinds[name]; kind == repo.File || kind == repo.Dir {
		return repo.Info{Kind: kind}, nil
	}
	result, err := t.ask(repo.OpStat, name)
	return result.Info, err
}

func (t parentTree) ReadFile(name string) ([]byte, error) {
	result, err := t.ask(repo.OpRead, name)
	return result.Data, err
}

func (t parentTree) ReadDir(dir string) ([]repo.Entry, error) {
	if entries, known := t.listings[dir]; known {
		return entries, nil
	}
	result, err := t.ask(repo.OpList, dir)
	if err != nil {
		return nil, err
	}
	t.listings[dir] = result.Entries
	for _, e := range result.Entries {
		t.kinds[path.Join(dir, e.Name)] = e.Kind
	}
	return result.Entries, nil
}
