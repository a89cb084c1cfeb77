package archive_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"path"
	"testing"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// FuzzRead mutates the tar inside, as gzip's checksum would refuse nearly any
// change outside. What is accepted must be a whole tree with only valid names.
func FuzzRead(f *testing.F) {
	for _, entries := range [][]sidecar.Entry{
		{{Name: "a/b", Content: "text"}, {Name: "l", Target: "a/b"}, {Name: ".git/x", Content: "y"}},
		{{Name: "../a"}}, {{Name: "a", Target: "a"}}, {{Name: "a", Target: "/"}, {Name: "a/b"}}, {{Name: "é/./b"}, {Name: "é//b"}},
	} {
		zipped, err := gzip.NewReader(bytes.NewReader(sidecar.Pack(entries...)))
		testenv.Must(f, err)
		seed, err := io.ReadAll(zipped)
		testenv.Must(f, err)
		f.Add(seed)
	}
	store := &archive.Store{Budget: 64}
	f.Fuzz(func(t *testing.T, data []byte) {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		_, _ = w.Write(resealed(data))
		testenv.Must(t, w.Close())
		if snapshot, err := store.Read(&packed, archive.Limits{Bytes: 1 << 20, Files: 100}); err == nil {
			checkTree(t, snapshot)
			snapshot.Close()
		}
		if store.Held() != 0 {
			t.Fatalf("%d bytes are still counted", store.Held())
		}
	})
}

// resealed fixes each header's checksum, so that mutations get past it.
func resealed(data []byte) []byte {
	const block, sumAt, magicAt = 512, 148, 257
	data = bytes.Clone(data)
	for at := 0; at+block <= len(data); at += block {
		if header := data[at : at+block]; bytes.HasPrefix(header[magicAt:], []byte("ustar")) {
			copy(header[sumAt:], "        ")
			sum := 0
			for _, b := range header {
				sum += int(b)
			}
			for i := 6; i >= 0; i, sum = i-1, sum/8 {
				header[sumAt+i] = byte('0' + sum%8)
			}
		}
	}
	return data
}

func checkTree(t *testing.T, snapshot *archive.Snapshot) {
	nodes, _ := snapshot.Share()
	files, reached, linksOK := repo.New(snapshot), 1, snapshot.CheckLinks("") == nil
	testenv.Must(t, files.Walk(".", func(name string, kind repo.Kind) error {
		reached++
		if !fs.ValidPath(string(bytes.ToValidUTF8([]byte(name), []byte("x")))) || repo.IsGit(path.Base(name)) {
			t.Errorf("the name %q was accepted", name)
		}
		if info, _ := snapshot.Lstat(name); linksOK && kind == repo.Link && (path.IsAbs(info.Target) || info.Target == "") {
			t.Errorf("the link %q to %q was accepted", name, info.Target)
		}
		if kind != repo.File {
			return nil
		}
		_, err := files.ReadFile(name)
		return err
	}))
	if reached != len(nodes) {
		t.Errorf("%d of %d entries can be reached", reached, len(nodes))
	}
}
