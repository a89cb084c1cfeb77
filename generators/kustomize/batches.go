package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/slipway/slipway/internal/manifest"
)

// Kustomize compares each object with every other, several times. But objects
// affect each other only by name, so a large app is built in batches of those
// that share no name. What many refer to is in every batch.

const (
	// manyObjects is where batches start to pay.
	manyObjects = 120
	batchSize   = 32
	// manyReferrers is how many documents may name one before it goes into every batch.
	manyReferrers = 16
)

var (
	errManyObjects = errors.New("the app is large enough for batches")
	errNoBatches   = errors.New("the app cannot be built in batches")
)

// inBatches gives what a plain build does, or an error that only says to try that.
func (f *fileSystem) inBatches() ([]manifest.Object, error) {
	s := newSurvey(f)
	if _, err := s.visit(mounted(f.in.Dir), nil, 0); err != nil {
		return nil, err
	}
	batches := s.batches()
	if len(batches) < 3 {
		return nil, fmt.Errorf("not used, as most objects are linked to each other or to %d that are shared", len(s.shared))
	}
	var all []manifest.Object
	built := map[resid.ResId]bool{}
	for _, batch := range batches {
		if err := cmp.Or(f.ctx.Err(), s.serve(slices.Concat(s.shared, batch))); err != nil {
			return nil, err
		}
		resources, err := f.buildTop()
		if err != nil {
			return nil, err
		}
		objects, err := f.objects(slices.DeleteFunc(resources.Resources(), func(r *resource.Resource) bool {
			repeated := built[r.CurId()]
			built[r.CurId()] = true
			return repeated
		}))
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return sortAsKustomize(all), nil
}

// batches sets s.shared, and divides the other documents.
func (s *survey) batches() (batches [][]*document) {
	owners, referrers := map[string][]*document{}, map[string]int{}
	for _, d := range s.documents {
		for name := range d.names {
			owners[name] = append(owners[name], d)
		}
		for word := range d.words {
			referrers[word]++
		}
	}
	// take moves the documents that have a name to a group, with all that they refer to.
	var take func(group *[]*document, name string)
	take = func(group *[]*document, name string) {
		named := owners[name]
		delete(owners, name)
		for _, d := range named {
			if !d.taken {
				d.taken, *group = true, append(*group, d)
				for word := range d.words {
					take(group, word)
				}
			}
		}
	}
	for name := range owners {
		if s.everywhere.words[name] || referrers[name] > manyReferrers {
			take(&s.shared, name)
		}
	}
	// Each batch also reads every kustomization, and builds what is shared.
	size := batchSize + 3*len(s.shared) + 4*len(s.layers)
	for _, group := range connected(s.documents, owners) {
		if last := len(batches) - 1; last >= 0 && len(batches[last]) < size {
			batches[last] = append(batches[last], group...)
		} else {
			batches = append(batches, group)
		}
	}
	return batches
}

// connected groups the documents that are not taken: a document goes with all that it names.
func connected(documents []*document, owners map[string][]*document) (groups [][]*document) {
	neighbours := map[*document][]*document{}
	for _, d := range documents {
		for word := range d.words {
			for _, other := range owners[word] {
				neighbours[d], neighbours[other] = append(neighbours[d], other), append(neighbours[other], d)
			}
		}
	}
	for _, first := range documents {
		var group []*document
		for next := []*document{first}; len(next) > 0; next = next[1:] {
			if d := next[0]; !d.taken {
				d.taken, group, next = true, append(group, d), append(next, neighbours[d]...)
			}
		}
		if group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

// serve makes each kustomization list its bases and its part of a batch, in their own order.
func (s *survey) serve(batch []*document) error {
	entries := map[*layer][]entry{}
	for _, d := range batch {
		entries[d.layer] = append(entries[d.layer], d.entry)
	}
	for _, l := range s.layers {
		listed := slices.Concat(entries[l], l.bases)
		slices.SortFunc(listed, func(a, b entry) int { return a.position - b.position })
		l.Resources = []string{}
		for _, e := range listed {
			l.Resources = append(l.Resources, e.name)
		}
		text, err := Encode(l.Kustomization)
		if err != nil {
			return err
		}
		l.volume.virtual[l.file] = text
	}
	return nil
}

// sortAsKustomize puts objects in Kustomize's default order.
func sortAsKustomize(objects []manifest.Object) []manifest.Object {
	type keyed struct {
		manifest.Object
		gvk  resid.Gvk
		name string
	}
	sorted := make([]keyed, len(objects))
	for i, o := range objects {
		group, version := resid.ParseGroupVersion(o.Text("apiVersion"))
		sorted[i] = keyed{o, resid.Gvk{Group: group, Version: version, Kind: o.Kind()}, fmt.Sprint(cmp.Or(o.Namespace(), "~X"), "|", o.Name())}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		switch {
		case a.gvk == b.gvk:
			return cmp.Compare(a.name, b.name)
		case a.gvk.IsLessThan(b.gvk):
			return -1
		}
		return 1
	})
	for i, k := range sorted {
		objects[i] = k.Object
	}
	return objects
}
