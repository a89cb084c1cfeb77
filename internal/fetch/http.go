package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/giturl"
)

func (f *Fetcher) file(ctx context.Context, ref Ref, old note) (note, error) {
	at, err := giturl.Parse(ref.URL)
	if err != nil {
		return note{}, err
	}
	c, err := f.credential(ctx, at)
	if err != nil {
		return note{}, err
	}
	return f.download(ctx, ref, at, c, old)
}

// download fetches ref.URL, unless the server says that old still holds.
func (f *Fetcher) download(ctx context.Context, ref Ref, at giturl.Address, c Credential, old note) (note, error) {
	return f.withRenewal(ctx, c, func(c Credential) (note, error) { return f.downloadAs(ctx, ref, at, c, old) })
}

func (f *Fetcher) downloadAs(ctx context.Context, ref Ref, at giturl.Address, c Credential, old note) (note, error) {
	headers := map[string]string{"If-None-Match": old.ETag}
	// A date misses a file that was replaced by an older one.
	if !f.afresh() {
		headers["If-Modified-Since"] = old.Modified
	}
	if ref.Kind == chartArchive {
		headers["Accept"] = "application/gzip,application/octet-stream" // As Helm asks.
	}
	return retry(ctx, f, func() (note, error) {
		reply, err := f.request(ctx, ref.URL, at, c, headers)
		if err != nil {
			return note{}, err
		}
		defer reply.Body.Close()
		if reply.StatusCode == http.StatusNotModified && old.Blob != "" {
			return old, nil
		}
		if reply.StatusCode != http.StatusOK {
			return note{}, f.statusError(reply.Request.URL.Hostname(), c, reply.StatusCode)
		}
		answered := time.Now()
		n, err := f.save(ref, reply.Body)
		n.ETag, n.Answered = reply.Header.Get("ETag"), answered
		modified, undated := http.ParseTime(reply.Header.Get("Last-Modified"))
		sent, _ := http.ParseTime(reply.Header.Get("Date"))
		switch {
		case n.ETag != "":
		case undated != nil || reply.Request.Response != nil:
			// The next redirect may lead to another file, whatever its date.
			n.Unvalidated = ref.Kind == index
		case sent.Sub(modified) > time.Second:
			// A newer file could change again within the same second.
			n.Modified = reply.Header.Get("Last-Modified")
		}
		return n, err
	})
}

func (f *Fetcher) request(
	ctx context.Context, url string, at giturl.Address, c Credential, headers map[string]string,
) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, WithoutLogin(url), nil)
	if err != nil {
		return nil, giturl.ErrInvalid
	}
	headers["Authorization"] = c.header()
	for name, value := range headers {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	if strings.HasSuffix(req.URL.Path, "gz") {
		req.Header.Set("Accept-Encoding", "identity") // Or Go might inflate it.
	}
	reply, err := f.client(at, c).Do(req)
	return reply, plainError(err)
}

func (f *Fetcher) statusError(host string, c Credential, status int) error {
	err := fmt.Errorf("%s answered %d %s", host, status, http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return f.loginError(host, c, status)
	case isTransientStatus(status):
		return transient{err}
	case status == http.StatusNotFound:
		return missing{err}
	}
	return err
}

// save stores a body, showing how far it has come.
func (f *Fetcher) save(ref Ref, body io.Reader) (note, error) {
	return f.writeBlob(func(w io.Writer) error {
		_, err := io.Copy(w, &watched{fetcher: f, ref: ref, body: body})
		return err
	})
}

type watched struct {
	fetcher *Fetcher
	ref     Ref
	body    io.Reader
	read    int
	shown   time.Time
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	w.read += n
	if time.Since(w.shown) > 100*time.Millisecond {
		w.shown = time.Now()
		w.fetcher.progress("%.1f MB of %s", float64(w.read)/1e6, w.ref)
	}
	return n, err
}

func (f *Fetcher) progress(format string, args ...any) {
	if f.Progress != nil {
		f.Progress("fetch " + fmt.Sprintf(format, args...))
	}
}
