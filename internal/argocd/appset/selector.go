package appset

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// selector is a label selector whose values may be any text, which is why
// Kubernetes' own is not used.
type selector struct {
	MatchLabels      map[string]string
	MatchExpressions []struct {
		Key, Operator string
		Values        []string
	}
}

func parseSelector(v manifest.Value) (s selector, err error) {
	if err := manifest.Decode(v, &s); err != nil {
		return s, fmt.Errorf("selector: %w", err)
	}
	for _, e := range s.MatchExpressions {
		if !slices.Contains([]string{"In", "NotIn", "Exists", "DoesNotExist"}, e.Operator) {
			return s, fmt.Errorf("selector: %q is not an operator", e.Operator)
		}
	}
	return s, nil
}

func (s selector) isEmpty() bool { return len(s.MatchLabels)+len(s.MatchExpressions) == 0 }

func (s selector) matches(labels map[string]string) bool {
	for key, want := range s.MatchLabels {
		if value, has := labels[key]; !has || value != want {
			return false
		}
	}
	for _, e := range s.MatchExpressions {
		value, holds := labels[e.Key]
		if e.Operator == "In" || e.Operator == "NotIn" {
			holds = holds && slices.Contains(e.Values, value)
		}
		if negated := e.Operator == "NotIn" || e.Operator == "DoesNotExist"; holds == negated {
			return false
		}
	}
	return true
}
