package appset

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/limit"
)

// A few lines of nested matrix generators can ask for millions of Applications. No real set comes near these limits.
const (
	// maxParameterSets limits the output of one generator, before its selector applies.
	maxParameterSets = 100_000
	maxApplications  = 20_000
)

func checkParameterSets(count int) error {
	if count > maxParameterSets {
		return fmt.Errorf("its number of parameter sets is over the limit of %d; split the ApplicationSet", maxParameterSets)
	}
	return nil
}

func checkApplications(count int) error {
	if count > maxApplications {
		return fmt.Errorf("the number of Applications is over the limit of %d; split the ApplicationSet", maxApplications)
	}
	return nil
}

func checkOutput(size int, most limit.Size) error {
	if limit.Over(limit.Size(size), most) {
		return limit.Exceeded("the output", most, limit.OutputVariable)
	}
	return nil
}

// boundedText stops a template that prints without end.
type boundedText struct {
	text strings.Builder
	most limit.Size
}

func (b *boundedText) Write(p []byte) (int, error) {
	if err := checkOutput(b.text.Len()+len(p), b.most); err != nil {
		return 0, err
	}
	return b.text.Write(p)
}
