package controller

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/itchyny/gojq"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
)

// These limit jq expressions, which may come from an untrusted branch. An expression that exceeds a limit ignores nothing.
const (
	longestExpression = 4096
	// jqTimeout is Argo CD's default limit for one expression on one object. A branch may lower it, but not raise it.
	jqTimeout = time.Second
	// jqTotalTime is the limit for all the expressions of a Controller.
	jqTotalTime = 10 * time.Second
	// mostPathSteps limits the total length of the paths that an expression finds in one object.
	mostPathSteps = 200_000
)

// jqRunner compiles and runs jqPathExpressions. It gives gojq no environment, modules or further input.
type jqRunner struct {
	timeout time.Duration
	// spent is the time that expressions have taken, in nanoseconds.
	spent atomic.Int64
	// tooCostly holds the texts of the expressions that have exceeded a limit, so that they are not run again on each object.
	tooCostly sync.Map
}

func newJQRunner(config argocd.Config) *jqRunner {
	timeout, err := time.ParseDuration(config["controller.ignore.normalizer.jq.timeout"])
	if err != nil || timeout <= 0 {
		timeout = jqTimeout
	}
	return &jqRunner{timeout: min(timeout, jqTimeout)}
}

// compile returns code that yields the paths that Argo CD's del(EXPRESSION) would delete, or nil if slipway does not
// run the expression. Valid is false if Argo CD cannot compile it. The code is not kept, as it holds on to its regular expressions.
func compile(text string) (_ *gojq.Code, valid bool) {
	if len(text) > longestExpression {
		return nil, true
	}
	query, err := gojq.Parse("path(" + text + ")")
	if err != nil {
		return nil, false
	}
	code, err := gojq.Compile(query)
	if err != nil {
		return nil, false
	}
	// A text such as ".a) | (.b" closes the call, and so is not one path expression.
	isOneCall := query.Term != nil && query.Term.Func != nil && len(query.Term.SuffixList) == 0
	if !isOneCall || !hasBoundedMemory(query.Term.Func.Args[0]) {
		return nil, true
	}
	return code, true
}

// paths returns the fields that an expression selects. As in Argo CD, an expression
// that fails selects none. Known is false if the expression was not run to its end.
func (r *jqRunner) paths(text string, data manifest.Map) (_ []manifest.Path, known bool) {
	if _, tooCostly := r.tooCostly.Load(text); tooCostly || time.Duration(r.spent.Load()) > jqTotalTime {
		return nil, false
	}
	start := time.Now()
	defer func() { r.spent.Add(int64(time.Since(start))) }()
	code, _ := compile(text)
	if code == nil {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()

	// gojq looks at the context only between steps, and one step, such as a match in a long text, can be slow.
	done := make(chan selection, 1)
	go func() { done <- collect(code.RunWithContext(ctx, data), data) }()
	select {
	case found := <-done:
		if found.complete && ctx.Err() == nil {
			return found.paths, true
		}
	case <-ctx.Done():
	}
	r.tooCostly.Store(text, true)
	return nil, false
}

type selection struct {
	paths    []manifest.Path
	complete bool
}

func collect(results gojq.Iter, data manifest.Map) (found selection) {
	defer func() {
		if recover() != nil {
			found = selection{} // A fault in gojq must not end the review.
		}
	}()
	for steps := 0; steps <= mostPathSteps; {
		result, more := results.Next()
		if !more {
			return selection{paths: found.paths, complete: true}
		}
		keys, isPath := result.([]manifest.Value)
		if !isPath {
			return selection{complete: true} // The result is an error.
		}
		if path, ok := asPath(keys, data); ok {
			found.paths = append(found.paths, path)
		}
		steps += len(keys) + 1
	}
	return selection{}
}

// asPath converts one of jq's paths. A negative index counts from the list's end.
func asPath(keys []manifest.Value, data manifest.Map) (path manifest.Path, ok bool) {
	for _, key := range keys {
		if name, isName := key.(string); isName {
			path = append(path, manifest.Step{Key: name})
			continue
		}
		index, isIndex := asIndex(key)
		if index < 0 {
			index += len(manifest.Items(path.Get(data)))
		}
		if !isIndex || index < 0 {
			return nil, false
		}
		path = append(path, manifest.Step{InList: true, Index: index})
	}
	return path, true
}

func asIndex(key manifest.Value) (_ int, ok bool) {
	switch key := key.(type) {
	case int:
		return key, true
	case json.Number:
		index, err := key.Int64()
		return int(index), err == nil
	}
	return 0, false
}
