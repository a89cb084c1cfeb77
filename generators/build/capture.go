package build

import (
	"bytes"
	"fmt"
)

// maxStdout is well over what Argo CD takes, and well under a sidecar's memory.
const maxStdout = 128 << 20

// capture keeps a step's standard output, up to maxStdout.
type capture struct {
	chunks [][]byte
	size   int
	err    error
}

func (c *capture) Write(p []byte) (int, error) {
	if c.size += len(p); c.size > maxStdout {
		c.err = fmt.Errorf("it printed more than %d MiB", maxStdout>>20)
		return 0, c.err
	}
	c.chunks = append(c.chunks, bytes.Clone(p))
	return len(p), nil
}
