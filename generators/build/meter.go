package build

import (
	"context"
	"io"

	"github.com/slipway/slipway/internal/limit"
)

// meter stops the build once too much has been written through it.
type meter struct {
	used, most limit.Size
	stop       context.CancelCauseFunc
	refusal    error
}

func (m *meter) into(w io.Writer) io.Writer { return &metered{m, w} }

type metered struct {
	*meter
	to io.Writer
}

func (m *metered) Write(p []byte) (int, error) {
	if m.used += limit.Size(len(p)); limit.Over(m.used, m.most) {
		m.stop(m.refusal)
		return 0, m.refusal
	}
	return m.to.Write(p)
}
