package view

import (
	"strings"
	"time"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/fleet"
)

// Tree shows apps as "text", "mermaid" or "json", with the objects that several of them claim.
func Tree(apps fleet.Apps, format string, style Style) []byte {
	claims := apps.Claims()
	switch format {
	case "json":
		return treeJSON(apps, claims)
	case "mermaid":
		return treeMermaid(apps, claims)
	}
	return treeText(apps, claims, style)
}

// facts returns an app's generator, destination, number of objects and time.
func facts(app *fleet.App) []string {
	destination := strings.TrimSuffix(app.Destination.Cluster()+"/"+app.Destination.Namespace, "/")
	took := max(app.Outcome.Took, time.Millisecond).Round(time.Millisecond).String()
	switch status := app.Outcome.Status; {
	case status == fleet.Repeated:
		return []string{"(shown elsewhere)"}
	case status.IsFailure():
		return []string{"failed", destination}
	case status == fleet.Unsupported:
		return []string{"not rendered", destination}
	case app.Generator == "":
		return []string{"", "", phrase.Count(app.Output.Len(), "app"), took}
	default:
		return []string{app.Generator, destination, phrase.Count(app.Output.Len(), "object"), took}
	}
}

type jsonApp struct {
	Kind         string             `json:"kind"`
	Name         string             `json:"name"`
	Namespace    string             `json:"namespace"`
	Project      string             `json:"project,omitempty"`
	Generator    string             `json:"generator,omitempty"`
	Destination  argocd.Destination `json:"destination,omitzero"`
	Objects      int                `json:"objects"`
	Images       []string           `json:"images"`
	Milliseconds int64              `json:"milliseconds"`
	Error        string             `json:"error,omitempty"`
	NotRendered  string             `json:"notRendered,omitempty"`
	Warnings     []string           `json:"warnings,omitempty"`
	Repeat       bool               `json:"repeat,omitempty"`
	Apps         []jsonApp          `json:"apps,omitempty"`
}

func jsonApps(apps fleet.Apps) (list []jsonApp) {
	for _, app := range apps {
		outcome := app.Outcome
		entry := jsonApp{
			Kind:         app.Kind,
			Name:         app.Name,
			Namespace:    app.Namespace,
			Project:      app.Project,
			Generator:    app.Generator,
			Destination:  app.Destination,
			Objects:      app.Output.Len(),
			Images:       append([]string{}, app.Output.Images()...),
			Milliseconds: outcome.Took.Milliseconds(),
			Warnings:     outcome.AllWarnings(),
			Repeat:       outcome.Status == fleet.Repeated,
			Apps:         jsonApps(app.Children),
		}
		if outcome.Status == fleet.Unsupported {
			entry.NotRendered = outcome.Reason
		} else {
			entry.Error = outcome.Reason
		}
		list = append(list, entry)
	}
	return list
}

func treeJSON(apps fleet.Apps, claims []fleet.Claim) []byte {
	return indentedJSON(struct {
		Apps   []jsonApp     `json:"apps"`
		Claims []fleet.Claim `json:"claimedTwice"`
	}{jsonApps(apps), append([]fleet.Claim{}, claims...)})
}
