package limit

import (
	"context"
	"io"
)

// Meter stops a program once it has written too much.
type Meter struct {
	used, most Size
	stop       context.CancelCauseFunc
	refusal    error
}

// NewMeter returns a Meter that calls stop with the refusal.
func NewMeter(what string, most Size, variable string, stop context.CancelCauseFunc) *Meter {
	return &Meter{most: most, stop: stop, refusal: Exceeded(what, most, variable)}
}

// Into returns a writer that counts. Those of one Meter must not be used at once.
func (m *Meter) Into(w io.Writer) io.Writer { return &metered{m, w} }

type metered struct {
	*Meter
	to io.Writer
}

func (m *metered) Write(p []byte) (int, error) {
	m.used += Size(len(p))
	if Over(m.used, m.most) {
		m.stop(m.refusal)
		return 0, m.refusal
	}
	return m.to.Write(p)
}
