package shortcut

const (
	// minBatchSize is the number of documents in a batch of an app that has no shared documents or bases.
	minBatchSize = 32
	// manyReferrers is how many documents may mention a name before its documents go into every batch.
	manyReferrers = 16
)

// partition divides an app's documents into those that every batch needs, and batches of the others.
func partition(s *survey) (shared []*document, batches [][]*document) {
	p := partitioner{byName: map[string][]*document{}, assigned: map[*document]bool{}}
	referrers := map[string]int{}
	for _, d := range s.documents {
		for name := range d.names {
			p.byName[name] = append(p.byName[name], d)
		}
		for text := range d.mentions {
			referrers[text]++
		}
	}
	for name := range p.byName {
		if s.global.mentions[name] || referrers[name] > manyReferrers {
			p.share(name)
		}
	}
	// Each batch also builds the shared documents and reads every kustomization. Larger batches spread that cost.
	size := minBatchSize + 3*len(p.shared) + 4*len(s.kustomizations)
	for _, group := range p.connectedGroups(s.documents) {
		if last := len(batches) - 1; last >= 0 && len(batches[last]) < size {
			batches[last] = append(batches[last], group...)
		} else {
			batches = append(batches, group)
		}
	}
	return p.shared, batches
}

// partitioner is the state of partition.
type partitioner struct {
	// byName holds the documents that have each name, except for the names that are shared.
	byName map[string][]*document
	// assigned holds the documents that are shared, or are already in a group.
	assigned map[*document]bool
	shared   []*document
}

// share puts the documents that have a name into every batch, with all the documents that they may refer to.
func (p *partitioner) share(name string) {
	named := p.byName[name]
	delete(p.byName, name)
	for _, d := range named {
		if p.assigned[d] {
			continue
		}
		p.assigned[d] = true
		p.shared = append(p.shared, d)
		for text := range d.mentions {
			p.share(text)
		}
	}
}

// connectedGroups groups the documents that are not shared, so that no document mentions a name in another group.
func (p *partitioner) connectedGroups(documents []*document) (groups [][]*document) {
	neighbours := map[*document][]*document{}
	for _, d := range documents {
		for text := range d.mentions {
			for _, other := range p.byName[text] {
				neighbours[d] = append(neighbours[d], other)
				neighbours[other] = append(neighbours[other], d)
			}
		}
	}
	for _, first := range documents {
		var group []*document
		for queue := []*document{first}; len(queue) > 0; queue = queue[1:] {
			if d := queue[0]; !p.assigned[d] {
				p.assigned[d] = true
				group = append(group, d)
				queue = append(queue, neighbours[d]...)
			}
		}
		if group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}
