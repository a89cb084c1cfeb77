package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/textdiff"
)

// hiddenChanged is shown in place of a secret that has a new value.
const hiddenChanged = "(hidden, changed)"

// displayLines turns fingerprints into marks. An added line that would then look
// the same as a removed line differs only in its secrets, and its marks say so.
func displayLines(lines []textdiff.Line) []textdiff.Line {
	removed, removedAsShown := map[string]bool{}, map[string]bool{}
	for i, line := range lines {
		shown := fleet.Display(line.Text)
		switch {
		case line.Op == textdiff.Remove:
			removed[line.Text], removedAsShown[shown] = true, true
		case line.Op == textdiff.Add && removedAsShown[shown] && !removed[line.Text]:
			shown = fleet.DisplayAs(line.Text, hiddenChanged)
		}
		lines[i].Text = shown
	}
	return lines
}

// encryptedChanges returns a change for each file with a changed ciphertext whose placeholder
// is in no object. That happens with a flag, or with a value that only a condition tests.
func encryptedChanges(p *pair) (changes []Change) {
	if p.before == nil || p.after == nil {
		return nil
	}
	before, after := p.before.Placeholders(), p.after.Placeholders()
	for _, at := range slices.Sorted(maps.Keys(after)) {
		if before[at] == "" || before[at] == after[at] || p.after.Output.UsesPlaceholder(after[at]) {
			continue
		}
		file, key, _ := strings.Cut(at, ": ")
		if len(changes) == 0 || changes[len(changes)-1].Name != file {
			changes = append(changes, Change{Action: Changed, App: p.name, Kind: "encrypted file", Name: file})
		}
		change := &changes[len(changes)-1]
		change.Lines = append(change.Lines,
			textdiff.Line{Op: textdiff.Remove, Text: key + ": " + fleet.Hidden + "\n"},
			textdiff.Line{Op: textdiff.Add, Text: key + ": " + hiddenChanged + "\n"})
		change.Diff = textdiff.Hunks(change.Lines)
	}
	return changes
}
