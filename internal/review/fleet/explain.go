package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/mask"
)

// ObjectFiles returns the exact file of each object of these apps, in the order of
// Output.Objects. It renders the apps again, because an ordinary render does not track
// those files. It leaves out an app whose second render fails, or gives another number of objects.
func (l *Loader) ObjectFiles(ctx context.Context, apps []*App) map[*App][]string {
	found := make([][]string, len(apps))
	l.inParallel(len(apps), func(i int) {
		n := apps[i].node
		again := l.renderAgain(ctx, n, func(req *render.Request) { req.App.Explain = true })
		if len(again.output()) != len(n.entries) {
			return
		}
		for _, e := range n.entries {
			name := again.manifests[e.index].Source
			if n.decoy != nil && !n.decoy.hasRead(name) {
				name = e.shown.Source
			}
			found[i] = append(found[i], name)
		}
	})
	files := map[*App][]string{}
	for i, app := range apps {
		if found[i] != nil {
			files[app] = found[i]
		}
	}
	return files
}

func (a *attempt) hasRead(name string) bool {
	return slices.ContainsFunc(a.inputs, func(inputs *render.Inputs) bool { return slices.Contains(inputs.Files(), name) })
}

// Explanation says how an app was rendered. The columns of a line are separated by tabs.
type Explanation struct {
	Generators, Settings, Files []string
	// Causes says why the output could differ on every render. Random means that helm.stable is the cure for some.
	Causes []string
	Random bool
	// Lookups names where a chart called lookup, and had no source for the answer.
	Lookups []string
	// GeneratePaths holds a value for the manifest-generate-paths annotation, for each source.
	GeneratePaths []string
}

// Explain describes the render of an app. The Loader's requests must have Explain set.
func (l *Loader) Explain(ctx context.Context, app *App) Explanation {
	n := app.node
	inSecrets := l.landingValues(ctx, app.side, n, mask.InlineValues(n.definition.shown()))
	lines := func(linesOf func(*render.Result) []string) []string {
		return l.maskedTexts(n, &n.actual, func(a *attempt) (all []string) {
			for _, result := range a.results {
				all = append(all, linesOf(result)...)
			}
			return all
		})
	}
	e := Explanation{
		Generators: lines(generatorLines),
		Settings:   lines(func(r *render.Result) []string { return settingLines(r, inSecrets) }),
		Files:      lines(func(r *render.Result) []string { return r.Inputs.Files() }),
		Lookups:    lines(func(r *render.Result) []string { return r.Explanation.Lookups }),
		GeneratePaths: lines(func(r *render.Result) []string {
			return []string{r.Inputs.GeneratePaths(r.Explanation.Parts[0].Dir)}
		}),
	}
	for _, result := range n.actual.results {
		e.Causes = append(e.Causes, result.Variation.Causes...)
		e.Random = e.Random || result.Variation.Random
	}
	e.Causes = append(e.Causes, lines(func(r *render.Result) []string { return r.Volatile })...)
	return e
}

func generatorLines(r *render.Result) (lines []string) {
	for _, part := range r.Explanation.Parts {
		lines = append(lines, fmt.Sprintf("%s\t%s, as %s", part.Dir, part.Generator, part.Why))
	}
	return lines
}

// settingLines hides each setting that holds a value which lands in a Secret.
func settingLines(r *render.Result, inSecrets []mask.Inline) (lines []string) {
	for _, part := range r.Explanation.Parts {
		for _, given := range part.Settings {
			value := []rune(strings.Join(strings.Fields(given.Value), " "))
			if most := 50; len(value) > most {
				value = append(value[:most], '…')
			}
			if slices.ContainsFunc(inSecrets, func(v mask.Inline) bool { return strings.Contains(given.Value, firstWord.FindString(v.Value)) }) {
				value = []rune(mask.Hidden)
			}
			lines = append(lines, fmt.Sprintf("%s\t%s\t%s", given.Name, string(value), given.Origin))
		}
	}
	return lines
}
