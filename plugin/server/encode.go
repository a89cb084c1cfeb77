package server

import (
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/slipway/slipway/internal/render"
)

// manifestsField is the number of the only field of cmp.Manifests.
const manifestsField = 1

func newReply(r *render.Result) []byte {
	// gRPC says when it has sent a buffer only if the buffer is over 1 KiB.
	return make([]byte, 0, 2<<10+int(r.Size())+6*len(r.Manifests))
}

func appendManifest(reply []byte, text string) []byte {
	return protowire.AppendString(protowire.AppendTag(reply, manifestsField, protowire.BytesType), text)
}

// encodeManifests returns the wire form of a cmp.Manifests, with an element for each object.
func encodeManifests(r *render.Result) []byte {
	reply := newReply(r)
	for _, m := range r.Manifests {
		reply = appendManifest(reply, m.JSON)
	}
	return reply
}

const (
	// manyObjects is the fewest objects for which Lists make the repo-server measurably faster.
	manyObjects = 500
	// maxListSize bounds the memory that the repo-server needs to parse one List.
	maxListSize = 256 << 10
)

// encodeInLists is encodeManifests with many objects in each element. The repo-server starts three
// parsers for each element, which takes longer than parsing a small object. It replaces a List by its items.
func encodeInLists(r *render.Result) []byte {
	if len(r.Manifests) < manyObjects {
		return encodeManifests(r)
	}
	reply := newReply(r)
	var items []string
	size := 0
	flush := func() {
		if len(items) > 0 {
			reply = appendManifest(reply, `{"apiVersion":"v1","kind":"List","items":[`+strings.Join(items, ",")+"]}")
		}
		items, size = items[:0], 0
	}
	for _, m := range r.Manifests {
		// The repo-server has rules for an object with "items", which it does not apply inside a List.
		if len(m.JSON) > maxListSize || strings.Contains(m.JSON, `"items":`) {
			flush()
			reply = appendManifest(reply, m.JSON)
			continue
		}
		items, size = append(items, m.JSON), size+len(m.JSON)
		if size > maxListSize {
			flush()
		}
	}
	flush()
	return reply
}
