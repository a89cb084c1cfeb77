package git

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
)

// Objects reads a repository's objects through one git process, which ends with Close or with this process.
// It is safe for concurrent use.
type Objects struct {
	mu  sync.Mutex
	ask io.WriteCloser
	out *bufio.Reader
}

// StartObjects starts the git process of an Objects, with the Runner's directory and environment.
func (r Runner) StartObjects() (*Objects, error) {
	cmd := exec.Command("git", "cat-file", "--batch")
	cmd.Dir, cmd.Env = r.Dir, r.Env
	ask, askErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(askErr, outErr); err != nil {
		return nil, err
	}
	wait, err := sandbox.Start(cmd)
	if err != nil {
		return nil, err
	}
	go wait() //nolint:errcheck // The next read fails if the process has ended.
	return &Objects{ask: ask, out: bufio.NewReaderSize(out, 64<<10)}, nil
}

// Close ends the process.
func (o *Objects) Close() { o.ask.Close() }

// maxTrustedSize is the most memory to reserve on the word of an object's header, which may be damaged.
const maxTrustedSize = 16 << 20

// Read returns an object's content.
func (o *Objects) Read(id string) ([]byte, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	fmt.Fprintln(o.ask, id)
	data, _, err := o.receive(math.MaxInt64)
	if err != nil {
		return nil, fmt.Errorf("git cannot read the object %s", id)
	}
	return data, nil
}

// ReadMany returns objects by id, in one exchange with git. It leaves out those that cannot be
// read, or that would bring the total over maxSize. The ids must fit a pipe's buffer: about a hundred do.
func (o *Objects) ReadMany(ids []string, maxSize int64) map[string][]byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	fmt.Fprintln(o.ask, strings.Join(ids, "\n"))
	found := make(map[string][]byte, len(ids))
	for _, id := range ids {
		if data, fits, err := o.receive(maxSize); err == nil && fits {
			found[id] = data
			maxSize -= int64(len(data))
		}
	}
	return found
}

// receive reads git's next answer. It skips the content of an object that is over maxSize.
func (o *Objects) receive(maxSize int64) (content []byte, fits bool, err error) {
	line, err := o.out.ReadString('\n')
	if err != nil {
		return nil, false, err
	}
	size, err := strconv.ParseUint(line[strings.LastIndexByte(line, ' ')+1:len(line)-1], 10, 62)
	if err != nil {
		return nil, false, err
	}
	withNewline := int64(size) + 1
	if int64(size) > maxSize {
		_, err = io.CopyN(io.Discard, o.out, withNewline)
		return nil, false, err
	}
	data := bytes.NewBuffer(make([]byte, 0, min(withNewline, maxTrustedSize)+bytes.MinRead))
	if _, err := io.CopyN(data, o.out, withNewline); err != nil {
		return nil, false, err
	}
	return data.Bytes()[:size:size], true, nil
}

// TreeEntry is one name in a tree object.
type TreeEntry struct {
	Name, ID string
	// Info lacks a link's target, which is the content of the object.
	Info        repo.Info
	IsSubmodule bool
}

// gitlink is the mode of a submodule in a tree object.
const gitlink = "160000"

var modes = map[string]repo.Info{
	"40000": {Kind: repo.Dir}, "040000": {Kind: repo.Dir}, gitlink: {Kind: repo.Dir}, "120000": {Kind: repo.Link},
	"100644": {Kind: repo.File}, "100664": {Kind: repo.File}, "100755": {Kind: repo.File, Executable: true},
	"100775": {Kind: repo.File, Executable: true},
}

// ParseTree returns the entries of a tree object, in Git's order. An id has idLength hexadecimal digits.
// A tree that Git would refuse to check out is an error.
func ParseTree(data []byte, idLength int) (entries []TreeEntry, err error) {
	idSize := idLength / 2
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		info, isKnown := modes[mode]
		isSafe := name != "" && name != "." && name != ".." && !strings.Contains(name, "/") && !repo.IsGit(name)
		if len(rest) < idSize || !isKnown || !isSafe {
			return nil, fmt.Errorf("has an entry %q that cannot be checked out", name)
		}
		entries = append(entries, TreeEntry{Name: name, ID: hex.EncodeToString(rest[:idSize]), Info: info, IsSubmodule: mode == gitlink})
		data = rest[idSize:]
	}
	return entries, nil
}
