package cache

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

func sealerWith(t *testing.T, secret string) sealer {
	t.Helper()
	s, err := newSealer([]byte(secret))
	testenv.Must(t, err)
	return s
}

func TestOpen(t *testing.T) {
	ours, theirs := sealerWith(t, "ours"), sealerWith(t, "theirs")
	data := bytes.Repeat([]byte("password "), 100)
	sealed := ours.seal("name", data, time.Hour)
	changed := slices.Clone(sealed)
	changed[len(changed)/2] ^= 1
	upTo := func(most int) Admit { return func(size int64) bool { return size <= int64(most) } }
	for name, c := range map[string]struct {
		sealed  []byte
		admit   Admit
		want    []byte
		wantErr error
	}{
		"as it was sealed":        {sealed: sealed, want: data},
		"just small enough":       {sealed: sealed, admit: upTo(len(data)), want: data},
		"too large once unpacked": {sealed: sealed, admit: upTo(len(data) - 1)},
		"expired":                 {sealed: ours.seal("name", data, -time.Minute)},
		"for another name":        {sealed: ours.seal("other", data, time.Hour), wantErr: errForged},
		"with another secret":     {sealed: theirs.seal("name", data, time.Hour), wantErr: errForged},
		"with one bit changed":    {sealed: changed, wantErr: errForged},
		"cut short":               {sealed: sealed[:len(sealed)-1], wantErr: errForged},
		"shorter than a nonce":    {sealed: sealed[:3], wantErr: errForged},
	} {
		got, err := ours.open("name", slices.Clone(c.sealed), c.admit) // Opening overwrites its input.
		if !bytes.Equal(got, c.want) || !errors.Is(err, c.wantErr) {
			t.Errorf("%s: got %d bytes, %v; want %d bytes, %v", name, len(got), err, len(c.want), c.wantErr)
		}
	}
}

func TestSealingHidesTheData(t *testing.T) {
	s := sealerWith(t, "ours")
	first, second := s.seal("name", []byte("password"), time.Hour), s.seal("name", []byte("password"), time.Hour)
	if bytes.Contains(first, []byte("password")) || bytes.Equal(first, second) {
		t.Errorf("the same data is sealed as %q and %q", first, second)
	}
}

func TestRedisNames(t *testing.T) {
	ours, theirs := &Redis{sealer: sealerWith(t, "ours")}, &Redis{sealer: sealerWith(t, "theirs")}
	key := NewKey("a").Of("web")
	name := ours.name(key)
	for app, want := range map[string]bool{"": true, "web": true, "db": false} {
		if got := strings.HasPrefix(name, ours.prefix(AppPrefix(app))); got != want {
			t.Errorf("clearing %q would remove an entry of web: %v, want %v", app, got, want)
		}
	}
	if name == theirs.name(key) || strings.Contains(name, string(NewKey("a"))) {
		t.Errorf("the name %s can be worked out without the secret", name)
	}
}
