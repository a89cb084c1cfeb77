package patch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/slipway/slipway/internal/manifest"
)

// selected returns the objects that a patch's target picks.
func (p *Patcher) selected(target types.Selector) ([]*entry, error) {
	patterns, err := types.NewSelectorRegex(&target)
	if err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	byLabel, err := labels.Parse(target.LabelSelector)
	if err != nil {
		return nil, fmt.Errorf("target.labelSelector: %w", err)
	}
	byAnnotation, err := labels.Parse(target.AnnotationSelector)
	if err != nil {
		return nil, fmt.Errorf("target.annotationSelector: %w", err)
	}
	candidates := p.entries
	if target.Name != "" && regexp.QuoteMeta(target.Name) == target.Name {
		candidates = p.byName[target.Name]
	} else if requirements, _ := byLabel.Requirements(); len(requirements) > 0 {
		for _, r := range requirements {
			value, exact := byLabel.RequiresExactMatch(r.Key())
			if labelled := p.byLabel[label{r.Key(), value}]; exact && len(labelled) < len(candidates) {
				candidates = labelled
			}
		}
	}
	var found []*entry
	for _, e := range candidates {
		id := e.Identity(p.namespace)
		if e.Data != nil && patterns.MatchGvk(gvkOf(e.Object)) &&
			(patterns.MatchName(id.Name) || patterns.MatchName(e.first.Name)) &&
			(patterns.MatchNamespace(id.Namespace) || patterns.MatchNamespace(e.first.Namespace)) &&
			matchesPairs(byLabel, e.Object, "labels") && matchesPairs(byAnnotation, e.Object, "annotations") {
			found = append(found, e)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the target {%s} %w%s", describe(target), ErrNoTarget, p.hint(target.Kind, target.Name))
	}
	slices.SortFunc(found, func(a, b *entry) int { return a.position - b.position })
	return found, nil
}

func gvkOf(o manifest.Object) resid.Gvk {
	group, version := resid.ParseGroupVersion(o.Text("apiVersion"))
	return resid.Gvk{Group: group, Version: version, Kind: o.Kind()}
}

func matchesPairs(selector labels.Selector, o manifest.Object, field string) bool {
	if selector.Empty() {
		return true
	}
	pairs := manifest.Fields(o.Data, "metadata", field)
	set := make(labels.Set, len(pairs))
	for key, value := range pairs {
		set[key] = fmt.Sprint(value)
	}
	return selector.Matches(set)
}

// named returns the one object that a patch with no target is a part of.
func (p *Patcher) named(doc manifest.Object) ([]*entry, error) {
	if doc.Text("apiVersion") == "" || doc.Kind() == "" || doc.Name() == "" {
		return nil, errors.New("a patch needs apiVersion, kind and metadata.name, or else a target")
	}
	want := doc.Identity(p.namespace)
	var here, former, elsewhere []*entry
	for _, e := range p.byName[want.Name] {
		switch id := e.Identity(p.namespace); {
		case e.Data == nil || e.Text("apiVersion") != doc.Text("apiVersion"):
		case id == want:
			here = append(here, e)
		case e.first == want:
			former = append(former, e)
		case doc.Namespace() == "" && id.Kind == want.Kind:
			elsewhere = append(elsewhere, e)
		}
	}
	for _, found := range [][]*entry{here, former, elsewhere} {
		if len(found) > 1 {
			return nil, fmt.Errorf("%s matches %d objects; give metadata.namespace, or a target", doc, len(found))
		} else if len(found) == 1 {
			return found, nil
		}
	}
	return nil, fmt.Errorf("%s matches no object%s", fullName(doc), p.hint(doc.Kind(), doc.Name()))
}

func describe(t types.Selector) string {
	var given []string
	for pair := range slices.Chunk([]string{
		"group", t.Group, "version", t.Version, "kind", t.Kind, "name", t.Name, "namespace", t.Namespace,
		"labelSelector", t.LabelSelector, "annotationSelector", t.AnnotationSelector,
	}, 2) {
		if pair[1] != "" {
			given = append(given, pair[0]+": "+pair[1])
		}
	}
	return strings.Join(given, ", ")
}

func fullName(o manifest.Object) string {
	name := o.Text("apiVersion") + " " + o.String()
	if o.Namespace() != "" {
		name += " in " + o.Namespace()
	}
	return name
}

// hint names a few objects that a patch may have been meant for.
func (p *Patcher) hint(kind, name string) string {
	const most = 3
	for _, near := range []func(*entry) bool{
		func(e *entry) bool { return e.Kind() == kind && strings.Contains(e.Name(), name) },
		func(e *entry) bool { return e.Kind() == kind || name != "" && e.Name() == name },
	} {
		var names []string
		for _, e := range p.entries {
			if e.Data != nil && len(names) < most && near(e) {
				names = append(names, fullName(e.Object))
			}
		}
		if len(names) > 0 {
			return "; the nearest: " + strings.Join(names, ", ")
		}
	}
	return ""
}
