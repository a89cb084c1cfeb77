package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"testing"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/memory"
)

// expandOverPipe runs the worker's end of an expansion in this process, and answers its reads as the parent does.
func expandOverPipe(t *testing.T, generator string, world appset.World) (*render.Result, error) {
	sets, err := manifest.Parse("set.yaml", []byte("---\n{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s}, "+
		"spec: {generators: ["+generator+"], template: {metadata: {name: '{{name}}'}, spec: {destination: {}}}}}"))
	testenv.Must(t, err)
	task := ExpandTask(render.Request{}, sets[0], world)
	fromWorker, toParent := io.Pipe()
	defer toParent.Close()
	c := &child{ctx: t.Context(), answers: make(chan parentMessage), enc: gob.NewEncoder(toParent)}
	reader := repositoryReader{expansion: task.Expansion}
	go func() {
		for dec := gob.NewDecoder(fromWorker); ; {
			var message workerMessage
			if dec.Decode(&message) != nil {
				return
			}
			c.answers <- parentMessage{Read: reader.read(t.Context(), *message.Read)}
		}
	}()
	result, err := c.expand(task.Request.App, task.Expansion)
	if err != nil {
		return nil, reader.withCause(errorMessage(err).err())
	}
	return result, nil
}

const gitFiles = "{git: {repoURL: url, files: [{path: 'envs/*.yaml'}]}}"

func TestTheParentRecordsWhatAGeneratorReads(t *testing.T) {
	files := repo.New(memory.Tree{"envs/a.yaml": "name: a", "envs/notes.txt": "text"})
	world := appset.World{Repo: func(context.Context, string, string) (*repo.FS, error) { return files, nil }}
	result, err := expandOverPipe(t, gitFiles, world)
	testenv.Must(t, err)
	if len(result.Manifests) != 1 || !files.WasRead("envs/a.yaml") || files.WasRead("envs/notes.txt") {
		reads, _ := files.Reads()
		t.Errorf("got %v from the reads %v", result.Manifests, reads)
	}
}

func TestAnExpansionsErrorKeepsItsCause(t *testing.T) {
	errRefused := errors.New("refused")
	world := appset.World{Repo: func(context.Context, string, string) (*repo.FS, error) { return nil, errRefused }}
	for generator, want := range map[string]error{gitFiles: errRefused, "{pullRequest: {}}": appset.ErrLive} {
		if _, err := expandOverPipe(t, generator, world); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", generator, err, want)
		}
	}
}
