package jsonnet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	gojsonnet "github.com/google/go-jsonnet"
)

// maxCallers keeps a stack trace short enough for Argo CD's UI.
const maxCallers = 4

// explain words an error as file:line:column, the message, and the nearest callers.
func explain(entry string, err error) string {
	runtime, ok := errors.AsType[gojsonnet.RuntimeError](err)
	if !ok {
		// A syntax error has its place; a recovered panic has a Go stack after it.
		message, _, _ := strings.Cut(err.Error(), "\n")
		if !strings.HasPrefix(message, entry) {
			message = entry + ": " + message
		}
		return message
	}
	var places []string
	for _, frame := range slices.Backward(runtime.StackTrace) {
		if loc := frame.Loc; loc.IsSet() && loc.FileName != "" {
			place := fmt.Sprintf("%s:%d:%d", loc.FileName, loc.Begin.Line, loc.Begin.Column)
			if len(places) <= maxCallers && !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	if len(places) == 0 {
		places = []string{entry}
	}
	places[0] += ": " + runtime.Msg
	return strings.Join(places, "\n  from ")
}
