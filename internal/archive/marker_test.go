package archive_test

import (
	"bytes"
	"testing"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestWhatCountsAsAMarker(t *testing.T) {
	type files = map[string]string
	const none = "no marker"
	for _, c := range []struct {
		name  string
		files files
		head  string
	}{
		{"only the head", files{".git/HEAD": "abc\n"}, "abc"},
		{"a head that is being written", files{".git/HEAD": "abc\n", ".git/HEAD.lock": ""}, "abc"},
		{"a pattern was forgotten", files{".git/HEAD": "abc", ".github/ci.yaml": ""}, "abc"},
		{"narrowed to a submodule", files{".git": "gitdir: ../.git/modules/lib"}, ""},
		{"a repository with its head", files{".git/HEAD": "abc", "a.yaml": ""}, none},
		{"a whole submodule", files{".git": "gitdir: ../.git/modules/lib", "a.yaml": ""}, none},
		{"an empty commit with its history", files{".git/HEAD": "abc", ".git/config": ""}, none},
		{"only hidden files", files{".argocd-source.yaml": ""}, none},
		{"another repository's head", files{".cache/.git/HEAD": "abc"}, none},
	} {
		t.Run(c.name, func(t *testing.T) {
			store, packed := &archive.Store{Budget: 1 << 20}, sidecar.Pack(sidecar.Entries(c.files)...)
			snapshot, err := store.Read(bytes.NewReader(packed), archive.Limits{})
			testenv.Must(t, err)
			defer snapshot.Close()
			got := none
			if snapshot.Marker != nil {
				got = snapshot.Marker.Head
			}
			if got != c.head {
				t.Errorf("got %q, want %q", got, c.head)
			}
		})
	}
}
