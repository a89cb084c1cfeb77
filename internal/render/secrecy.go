package render

import (
	"errors"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
)

// Secrecy says how a dry run treats the secrets of one render. It is plain data. A render that has secrets is never cached.
type Secrecy struct {
	Decoys generators.Decoys
	// Inherited means that the request itself holds secrets or decoys, which a parent app has handed down.
	Inherited bool
	// DecoyTexts are the texts in the request that hold a decoy.
	DecoyTexts []string
	// LimitsDownloads means that, once the render has secrets, it may fetch only what Downloads lists.
	// A render with decoys asked for the same addresses, so none of them can hold a secret.
	LimitsDownloads bool
	Downloads       []fetch.Ref
}

// SecretUse says what a dry run's render did with secrets.
type SecretUse struct {
	// HasValues means that the render held secrets, or the decoys or placeholders for them.
	HasValues    bool
	Placeholders []generators.Placeholder
	// Downloads holds all that the render asked for, if it HasValues.
	Downloads []fetch.Ref
	// RefusedDownload means that a download's address may have come from a secret.
	RefusedDownload bool
}

// ErrSecretAddress refuses a download.
var ErrSecretAddress = errors.New("the address of a download may have come from a secret, so it is not fetched")

// Allows reports whether a render that has secrets may make a download.
// A decoy is not sent either, as it would tell the host a secret's length and punctuation.
func (s Secrecy) Allows(ref fetch.Ref) bool {
	if s.LimitsDownloads {
		return slices.Contains(s.Downloads, ref)
	}
	return !slices.ContainsFunc(s.DecoyTexts, func(text string) bool { return strings.Contains(addressOf(ref), text) })
}

func addressOf(ref fetch.Ref) string { return ref.URL + " " + ref.Name + " " + ref.Version }

// admitDownload records a download, or refuses it.
func (w *workspace) admitDownload(ref fetch.Ref) error {
	secrecy := w.req.App.Secrecy
	spellsDecoy := secrecy.Decoys.Maker.IsSet() && w.report.SpellsSecret(addressOf(ref))
	refused := w.report.HasSecretValues() && (spellsDecoy || !secrecy.Allows(ref))
	w.mu.Lock()
	defer w.mu.Unlock()
	if refused {
		w.refusedDownload = true
		return ErrSecretAddress
	}
	w.downloads = append(w.downloads, ref)
	return nil
}

func (w *workspace) secretUse() SecretUse {
	if !w.report.HasSecretValues() {
		return SecretUse{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return SecretUse{
		HasValues: true, Placeholders: w.report.Placeholders(), Downloads: slices.Clone(w.downloads), RefusedDownload: w.refusedDownload,
	}
}

// newReport returns the Report of the request's render. A dry run's log gets nothing more
// from a render that has secrets, since a step's name or a build's output could hold one.
func (w *workspace) newReport() *generators.Report {
	report := &generators.Report{Explaining: w.req.App.Explain}
	observe := func(e Event) {
		if w.req.Host.Phase != DryRun || !report.HasSecretValues() {
			w.req.Host.Observe(e)
		}
	}
	report.OnStep = func(name string) { observe(Event{Step: name}) }
	report.OnOutput = func(text string) { observe(Event{Output: text}) }
	if w.req.App.Secrecy.Inherited {
		report.NoteSecretValues()
	}
	return report
}
