package server_test

import (
	"archive/tar"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestBadArchives(t *testing.T) {
	s, outside := sidecar.Start(t), t.TempDir()
	type entry = sidecar.Entry
	// Each is a build, which is when an archive reaches the disk.
	with := func(more ...entry) sidecar.App {
		return sidecar.App{Archive: sidecar.Pack(append([]entry{{Name: "app/slipway.yaml", Content: "build: {steps: [cp a a.yaml]}"}, {Name: "app/a", Content: cm("a")}}, more...)...)}
	}
	good := with(entry{Name: "noise", Content: noise(50_000)}, entry{Name: "dangling", Target: "absent"}, entry{Name: "top", Target: "."}, entry{Name: "app", Type: tar.TypeDir})
	s.Want(t, good, "a")
	flipped := slices.Clone(good.Archive)
	flipped[len(flipped)/2] ^= 1
	climb := strings.Repeat("../", 20) + outside

	for name, c := range map[string]struct {
		app  sidecar.App
		want string
	}{
		"a wrong checksum":        {sidecar.App{Archive: good.Archive, Checksum: strings.Repeat("0", 64)}, "does not match its checksum"},
		"a cut stream":            {sidecar.App{Archive: good.Archive[:len(good.Archive)/2]}, "is cut short"},
		"a cut trailer":           {sidecar.App{Archive: good.Archive[:len(good.Archive)-3]}, "is cut short"},
		"no stream":               {sidecar.App{}, "is cut short"},
		"a flipped bit":           {sidecar.App{Archive: flipped}, "invalid checksum"},
		"a name that climbs":      {with(entry{Name: climb + "/x"}), "outside the repository"},
		"one that climbs in .git": {with(entry{Name: ".git/../../x"}), "outside the repository"},
		"an absolute name":        {with(entry{Name: outside + "/x"}), "outside the repository"},
		"a link that climbs":      {with(entry{Name: "l", Target: climb}), "l: leads outside the repository"},
		"an absolute link":        {with(entry{Name: "l", Target: outside}), "l: leads outside the repository"},
		"a climb through a link":  {with(entry{Name: "d/up", Target: ".."}, entry{Name: "l", Target: "d/up/.."}), "l: leads outside the repository"},
		"a climb past a gap":      {with(entry{Name: "l", Target: "absent/../.."}), "l: leads outside the repository"},
		"a loop":                  {with(entry{Name: "l", Target: "m"}, entry{Name: "m", Target: "l"}), "l: is a loop"},
		"a file below a link":     {with(entry{Name: "l", Target: outside}, entry{Name: "l/x"}), `"l", which is no directory`},
		"a repeated file":         {with(entry{Name: "./app/a", Content: cm("b")}), `"app/a" twice`},
		"a link over a directory": {with(entry{Name: "app", Target: outside}), `"app" twice`},
		"a hard link":             {with(entry{Name: "h", Target: "app/a", Type: tar.TypeLink}), "no file, directory or symbolic link"},
	} {
		t.Run(name, func(t *testing.T) { s.WantError(t, c.app, c.want) })
	}
	s.Settle()
	if written, err := os.ReadDir(outside); err != nil || len(written) > 0 {
		t.Errorf("outside the request there is %v, %v", written, err)
	}
}
