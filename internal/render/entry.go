package render

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/fxamacker/cbor/v2"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/stable"
)

// entry is a cached draft, with a list of all that its render read. It is used only while those inputs are unchanged.
type entry struct {
	Inputs Inputs
	// Scope identifies the hosts and logins that the render could use. It is empty if the render downloaded nothing.
	Scope string
	// Moving says what each branch, tag and version range resolved to.
	Moving []fetch.Resolution
	// Seed identifies the operator's seed. It is zero unless the app has helm.stable.
	Seed stable.Key
	// Renewal is when a certificate in the draft is due to be replaced, or zero.
	Renewal time.Time
	Draft   draft
	// Sizes holds the length of each manifest's JSON. The JSON itself follows the encoded entry.
	Sizes []int
}

type codec struct {
	encoder cbor.EncMode
	decoder cbor.DecMode
}

// entryCodec is CBOR, as gob would compile the entry's types again for each entry. It keeps
// times exactly, takes file names that are not UTF-8, and has no limit on the number of reads.
var entryCodec = sync.OnceValue(func() codec {
	encoder, encoderErr := cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode()
	decoder, decoderErr := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
	if err := errors.Join(encoderErr, decoderErr); err != nil {
		panic(err) // The options are constants.
	}
	return codec{encoder, decoder}
})

func (e entry) encode() ([]byte, error) {
	manifests := e.Draft.Result.Manifests
	total := e.Draft.Result.Size()
	e.Draft.Result.Manifests = slices.Clone(manifests)
	for i, m := range manifests {
		e.Sizes, e.Draft.Result.Manifests[i].JSON = append(e.Sizes, len(m.JSON)), ""
	}
	var data bytes.Buffer
	err := entryCodec().encoder.NewEncoder(&data).Encode(e)
	data.Grow(int(total))
	for _, m := range manifests {
		data.WriteString(m.JSON)
	}
	return data.Bytes(), err
}

// decodeEntry does not copy the manifests, so data must not be changed afterwards.
func decodeEntry(data []byte) (e entry, err error) {
	rest, err := entryCodec().decoder.UnmarshalFirst(data, &e)
	if err != nil {
		return e, err
	}
	text := unsafe.String(unsafe.SliceData(rest), len(rest))
	manifests := e.Draft.Result.Manifests
	for i := range manifests {
		if i >= len(e.Sizes) || e.Sizes[i] < 0 || e.Sizes[i] > len(text) {
			return e, io.ErrUnexpectedEOF
		}
		manifests[i].JSON, text = text[:e.Sizes[i]], text[e.Sizes[i]:]
	}
	return e, nil
}
