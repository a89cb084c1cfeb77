package server

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"
	"strings"

	"google.golang.org/grpc"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/plugin/server/cmp"
)

// uploads is a call's stream.
type uploads interface {
	grpc.ServerStream
	Recv() (*cmp.Upload, error)
}

// chunks reads the archive out of a stream, as it arrives.
type chunks struct {
	stream uploads
	sum    hash.Hash
	rest   []byte
	// err is how the stream ended. Our own complaint about it is problem.
	err, problem error
}

func (c *chunks) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(c.rest) == 0 && !c.next() {
			return n, c.err
		}
		copied := copy(p[n:], c.rest)
		n, c.rest = n+copied, c.rest[copied:]
	}
	return n, nil
}

func (c *chunks) next() bool {
	if c.err != nil {
		return false
	}
	var message *cmp.Upload
	message, c.err = c.stream.Recv()
	if c.err != nil {
		return false
	}
	if message.GetChunk() == nil {
		c.problem = errors.New("the request has a message among its chunks that is no chunk")
	}
	c.rest = message.GetChunk().GetData()
	c.sum.Write(c.rest)
	return true
}

// drain reads to the end. After a reply that comes sooner, the repo-server
// reports only that it could not send.
func (c *chunks) drain() {
	for more := true; more; {
		more = c.next()
	}
}

// receive reads a whole call. It fills in req but for its files, and returns the snapshot to close.
func (s *service) receive(stream uploads, req *render.Request) (*archive.Snapshot, error) {
	body := &chunks{stream: stream, sum: sha256.New()}
	defer body.drain()
	header, err := readHeader(stream, req)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.store.Read(body, archive.Limits{Bytes: int64(s.config.ArchiveSize), Files: s.config.ArchiveFiles})
	body.drain()
	switch {
	case body.err != io.EOF:
		err = fmt.Errorf("the request broke off: %w", body.err)
	case body.problem != nil:
		err = body.problem
	case err != nil:
		err = s.explainArchive(err)
	case !strings.EqualFold(hex.EncodeToString(body.sum.Sum(nil)), header.GetChecksum()):
		err = errors.New("the repository's archive does not match its checksum")
	default:
		err = snapshot.CheckLinks(req.App.SentPath)
	}
	if err != nil {
		if snapshot != nil {
			snapshot.Close()
		}
		return nil, err
	}
	return snapshot, nil
}

func readHeader(stream uploads, req *render.Request) (*cmp.Header, error) {
	first, err := stream.Recv()
	if err != nil && err != io.EOF {
		return nil, err
	}
	header := first.GetHeader()
	if header == nil {
		return nil, errors.New("the request does not start with its metadata")
	}
	req.App.Env = make(map[string]string, len(header.GetEnv()))
	for _, v := range header.GetEnv() {
		req.App.Env[v.GetName()] = v.GetValue()
	}
	req.App.Path = path.Clean(header.GetPath())
	if !fs.ValidPath(req.App.Path) {
		return nil, fmt.Errorf("the app's path %q leads outside the repository", header.GetPath())
	}
	argocd.Place(&req.App, req.App.Env[generators.SourcePath])
	return header, nil
}

func (s *service) explainArchive(err error) error {
	const exclude = "in the sidecar, or send less with the repo-server's --plugin-tar-exclude"
	switch {
	case errors.Is(err, archive.ErrTooLarge):
		return fmt.Errorf("the repository is over the limit of %s unpacked; raise SLIPWAY_MAX_ARCHIVE_SIZE %s", s.config.ArchiveSize, exclude)
	case errors.Is(err, archive.ErrTooManyFiles):
		return fmt.Errorf("the repository is over the limit of %d files; raise SLIPWAY_MAX_ARCHIVE_FILES %s", s.config.ArchiveFiles, exclude)
	}
	return fmt.Errorf("the repository's archive: %w", err)
}
