package fleet

import (
	"fmt"

	"github.com/slipway/slipway/internal/phrase"
)

// Warning is a problem with an app that does not stop its render.
type Warning struct{ App, Text string }

// Warnings gives each of these texts the app's name. For an unsupported app, it first says so.
func (a *App) Warnings(texts []string) (warnings []Warning) {
	if a.Outcome.Status == Unsupported {
		warnings = append(warnings, Warning{a.String(), "is not rendered: " + a.Outcome.Reason})
	}
	for _, text := range texts {
		warnings = append(warnings, Warning{a.String(), text})
	}
	return warnings
}

// Warnings returns the warnings of all apps. It leaves out those about Varying objects.
func (apps Apps) Warnings() (warnings []Warning) {
	for _, app := range apps {
		warnings = append(warnings, app.Warnings(app.Outcome.withUnknownFields())...)
		warnings = append(warnings, app.Children.Warnings()...)
	}
	return warnings
}

// Messages returns each text once, after the apps that it is about.
func Messages(warnings []Warning) (messages []string) {
	apps := map[string][]string{}
	for _, w := range warnings {
		apps[w.Text] = append(apps[w.Text], w.App)
	}
	for _, w := range warnings {
		switch names := apps[w.Text]; {
		case len(names) == 1:
			messages = append(messages, w.App+": "+w.Text)
		case len(names) > 1:
			messages = append(messages, fmt.Sprintf("each of %d apps (%s): %s", len(names), phrase.SomeOf(names, 3), w.Text))
		}
		delete(apps, w.Text)
	}
	return messages
}
