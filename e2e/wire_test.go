package e2e

import (
	"maps"
	"slices"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// message is encoded protobuf. Messages join by concatenation, which is enough
// to speak to Argo CD without depending on its module.
type message []byte

// field is a field's number in its message.
type field protowire.Number

func join(parts ...message) message { return slices.Concat(parts...) }

// of encodes a nested message.
func (f field) of(parts ...message) message {
	return protowire.AppendBytes(protowire.AppendTag(nil, protowire.Number(f), protowire.BytesType), join(parts...))
}

// text encodes a string, or a list of them.
func (f field) text(values ...string) message {
	var m message
	for _, value := range values {
		m = append(m, f.of(message(value))...)
	}
	return m
}

func (f field) number(n uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(nil, protowire.Number(f), protowire.VarintType), n)
}

func (f field) on() message { return f.number(1) }

// pairs encodes a map, which on the wire is also a list of names and values.
func (f field) pairs(entries map[string]string, each ...message) message {
	var m message
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		m = append(m, f.of(entryKey.text(key), entryValue.text(entries[key]), join(each...))...)
	}
	return m
}

// all returns each string or nested message that m has in a field.
func (m message) all(f field) []message {
	var found []message
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			panic(protowire.ParseError(size))
		}
		if field(number) == f && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(m[protowire.SizeTag(number):])
			found = append(found, value)
		}
		m = m[size:]
	}
	return found
}

// get returns a field that is not repeated.
func (m message) get(f field) message { return join(m.all(f)...) }

// rawCodec lets gRPC carry a *message as it is.
type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(v any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(*v.(*message))}, nil
}

func (rawCodec) Unmarshal(data mem.BufferSlice, v any) error {
	*v.(*message) = data.Materialize()
	return nil
}
