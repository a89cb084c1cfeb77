package fleet

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/mask"
)

// maxProbes bounds the renders that find which of an app's inline values land in a Secret. Any value that is left over is hidden.
const maxProbes = 40

// secretKey matches the keys whose values are hidden in an app that was not rendered, and so has no effect to go by.
var secretKey = regexp.MustCompile(`(?i)passw|secret|token|credential|key$`)

// inlineJob finds which of one app's inline values land in a Secret.
type inlineJob struct {
	side *side
	node *node
	// holders are the changed definitions that may show the values: the app's own, its repeats, and those of the apps above them.
	holders []*entry
	landing []mask.Inline
}

// inlineJobs returns a job for each app whose definition, or an ancestor's, has changed. A diff shows no other definition.
func inlineJobs(s, other *side) (jobs []*inlineJob) {
	onOtherSide := map[string]bool{}
	for n := range other.top.withRepeats() {
		if e := n.definition.entry; e != nil {
			onOtherSide[n.origin()+" "+e.actual.JSON] = true
		}
	}
	byApp := map[*node]*inlineJob{}
	for n := range s.top.withRepeats() {
		for above := n; above != nil && above.definition.entry != nil; above = above.parent {
			e, app := above.definition.entry, s.byKey[n.definition.key]
			if onOtherSide[above.origin()+" "+e.actual.JSON] {
				continue
			}
			if byApp[app] == nil {
				byApp[app] = &inlineJob{side: s, node: app}
				jobs = append(jobs, byApp[app])
			}
			byApp[app].holders = append(byApp[app].holders, e)
		}
	}
	return jobs
}

// hideInlineSecrets hides the values that land in a Secret, in each definition that a diff may show.
func (l *Loader) hideInlineSecrets(ctx context.Context, b bothSides) {
	jobs := slices.Concat(inlineJobs(b.after, b.before), inlineJobs(b.before, b.after))
	l.inParallel(len(jobs), func(i int) {
		if j := jobs[i]; j.node.showsEffects() {
			j.landing = l.landingValues(ctx, j.side, j.node, inlineValuesIn(j.holders, j.node))
		}
	})

	landingKeys := map[string]bool{}
	for _, j := range jobs {
		for _, value := range j.landing {
			landingKeys[j.node.definition.id()+" "+value.Key] = true
		}
	}
	toHide := map[*entry][]string{}
	for _, j := range jobs {
		if !j.node.showsEffects() {
			j.landing = slices.DeleteFunc(inlineValuesIn(j.holders, j.node), func(value mask.Inline) bool {
				return !landingKeys[j.node.definition.id()+" "+value.Key] && !secretKey.MatchString(value.Key)
			})
		}
		for _, e := range j.holders {
			toHide[e] = append(toHide[e], valuesOf(j.landing)...)
		}
	}
	for e, values := range toHide {
		l.hideValues(e, values)
	}
}

// hideValues hides some of a definition's inline values.
func (l *Loader) hideValues(e *entry, values []string) {
	if len(values) == 0 {
		return
	}
	shown := parse(e.shown)
	withDecoys := mask.WithDecoys(shown, distinct(values), l.otherShape)
	shown.Data = manifest.Fields(mask.Secret.Value(shown.Data, withDecoys.Data, nil))
	e.shown = render.Encode(shown)
}

// showsEffects reports whether an app has objects, in which the effect of its inline values can be seen.
func (n *node) showsEffects() bool { return len(n.entries) > 0 }

// inlineValuesIn returns the inline values of an app that any of the definitions may show.
func inlineValuesIn(definitions []*entry, n *node) []mask.Inline {
	values := mask.InlineValues(n.definition.shown())
	if slices.Contains(definitions, n.definition.entry) {
		return values
	}
	return slices.DeleteFunc(values, func(value mask.Inline) bool {
		word := firstWord.FindString(value.Value)
		return !slices.ContainsFunc(definitions, func(e *entry) bool { return strings.Contains(e.shown.JSON, word) })
	})
}

// firstWord matches a part of a value that no escape can change.
var firstWord = regexp.MustCompile(`[A-Za-z0-9]+`)

func valuesOf(inline []mask.Inline) (values []string) {
	for _, value := range inline {
		values = append(values, value.Value)
	}
	return values
}

// landingValues returns the candidates for which a decoy gives a Secret another value.
// It tries them in groups, as most have no such effect.
func (l *Loader) landingValues(ctx context.Context, s *side, n *node, candidates []mask.Inline) (landing []mask.Inline) {
	baseline := n.actual.output()
	if n.decoy != nil {
		baseline = n.decoy.output()
	}
	if len(candidates) == 0 || len(secretValues(n, n.actual.output())) == 0 {
		return nil
	}
	known := secretValues(n, baseline)
	isSpelt := func(value mask.Inline) bool {
		return slices.ContainsFunc(known, func(text string) bool { return strings.Contains(text, value.Value) })
	}
	// A long value that a Secret has as it is needs no render.
	const longEnough = 8
	rest := slices.DeleteFunc(candidates, func(value mask.Inline) bool {
		isPlain := len(value.Value) >= longEnough && isSpelt(value)
		if isPlain {
			landing = append(landing, value)
		}
		return isPlain
	})
	groups := [][]mask.Inline{rest}
	for probes := 0; len(groups) > 0; probes++ {
		group := groups[0]
		groups = groups[1:]
		if len(group) == 0 || probes >= maxProbes {
			landing = append(landing, group...)
			continue
		}
		probe := l.attempt(ctx, s, n, l.probeVersion(s, n, valuesOf(group)))
		hasNewValue := slices.ContainsFunc(secretValues(n, probe.output()), func(text string) bool { return !slices.Contains(known, text) })
		switch {
		case probe.err == nil && !hasNewValue:
		case len(group) > 1:
			groups = append(groups, group[:len(group)/2], group[len(group)/2:])
		case probe.err == nil || isSpelt(group[0]) || secretKey.MatchString(group[0].Key):
			landing = append(landing, group[0])
		}
	}
	return landing
}

// probeVersion has decoys for some of an app's inline values, and for any secrets.
func (l *Loader) probeVersion(s *side, n *node, values []string) version {
	v := l.versionsOf(s, n).decoy
	probed := entry{actual: v.definition, decoy: render.Encode(mask.WithDecoys(parse(v.definition), values, l.sameShape))}
	v.definition = probed.decoy
	v.secrecy.Inherited, v.secrecy.Decoys.SkipChecks = true, true
	v.secrecy.DecoyTexts = append(v.secrecy.DecoyTexts, decoyTexts(&probed)...)
	return v
}

// secretValues returns the decoded values of the Secrets among manifests. It leaves out random values, which follow the names of objects.
func secretValues(n *node, manifests []render.Manifest) (values []string) {
	isRandom := map[string]bool{}
	for _, result := range n.actual.results {
		for _, field := range result.Variation.Fields {
			if field.Object.Kind == "Secret" && len(field.Path) == 2 {
				isRandom[field.Path[1].Key] = true
			}
		}
	}
	for _, e := range containing(plainEntries(manifests), `"kind":"Secret"`) {
		secret := parse(e.actual)
		for _, field := range []string{"data", "stringData"} {
			for key, value := range manifest.Fields(secret.Data, field) {
				text, err := secret.SecretText(key)
				if err != nil || text == "" {
					text = string(manifest.AppendJSON(nil, value))
				}
				if secret.Kind() == "Secret" && (!isRandom[key] || strings.ContainsAny(text, ":\n")) {
					values = append(values, text)
				}
			}
		}
	}
	return values
}
