package server

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The parentheses keep these two labels apart from the name of any project.
const (
	// unknownProject is for an Argo CD that does not send the project's name.
	unknownProject = "(unknown)"
	otherProjects  = "(other)"
)

const maxProjectLabels = 500

// projectLabels bounds the values of a metric's project label, since Prometheus keeps a series for each.
type projectLabels struct {
	mu   sync.Mutex
	seen map[string]bool
}

// label returns the project's own name if it is among the first maxProjectLabels.
func (p *projectLabels) label(project string) string {
	if len(validation.IsDNS1123Subdomain(project)) > 0 {
		return unknownProject
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.seen[project] && len(p.seen) == maxProjectLabels {
		return otherProjects
	}
	if p.seen == nil {
		p.seen = map[string]bool{}
	}
	p.seen[project] = true
	return project
}
