package e2e

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// verdict is what the real controller did with a case. The case's object is synced, edited, synced again,
// and removed. A case stops at a refusal, or after the last stage that its table compares.
type verdict struct {
	// Refusal is the app's error conditions, or the message of its failed first sync.
	Refusal string `json:",omitempty"`
	// Applied means that the object was in the cluster after the first sync. The next two fields describe it then.
	Applied     bool `json:",omitempty"`
	ServerSide  bool `json:",omitempty"`
	LastApplied bool `json:",omitempty"`
	// StatusOfEdit is the app's status after the edit, and EditFailure the message of the second sync, if it failed.
	StatusOfEdit string `json:",omitempty"`
	EditFailure  string `json:",omitempty"`
	// EditApplied means that the second sync changed the object's content.
	EditApplied bool `json:",omitempty"`
	// Remains means that the object was in the cluster at the end.
	Remains bool `json:",omitempty"`
}

// verdicts returns each case's verdict as JSON, by the case's name.
func (l *liveController) verdicts() map[string]string {
	all := map[string]*verdict{}
	each := func(apps map[string]manifest.Map, note func(v *verdict, name string, app manifest.Map)) {
		for _, c := range l.cases {
			if all[c.name] == nil {
				all[c.name] = &verdict{}
			}
			note(all[c.name], c.name, apps[c.name])
		}
		l.cases = slices.DeleteFunc(l.cases, func(c controllerCase) bool { return all[c.name].Refusal != "" })
	}
	each(l.refresh(firstStage), func(v *verdict, _ string, app manifest.Map) { v.Refusal = errorConditions(app) })

	apps := l.sync(firstStage)
	first := l.objects()
	each(apps, func(v *verdict, name string, app manifest.Map) {
		metadata := first[name]["metadata"]
		v.Refusal = syncFailure(app)
		v.Applied = first[name] != nil
		v.LastApplied = manifest.Text(metadata, "annotations", "kubectl.kubernetes.io/last-applied-configuration") != ""
		v.ServerSide = slices.ContainsFunc(manifest.Items(metadata, "managedFields"), func(entry manifest.Value) bool {
			return manifest.Text(entry, "manager") == "argocd-controller" && manifest.Text(entry, "operation") == "Apply"
		})
	})

	l.keepOnly(handlingCases, applyCases, ignoreCases)
	each(l.refresh(editedStage), func(v *verdict, _ string, app manifest.Map) {
		v.StatusOfEdit = manifest.Text(app, "status", "sync", "status")
	})

	apps = l.sync(editedStage)
	edited := l.objects()
	each(apps, func(v *verdict, name string, app manifest.Map) {
		v.EditFailure = syncFailure(app)
		v.EditApplied = !reflect.DeepEqual(contentOf(first[name]), contentOf(edited[name]))
	})

	l.keepOnly(handlingCases)
	ended := slices.Clone(l.cases)
	l.deleteApps()
	l.refresh(removedStage)
	l.sync(removedStage)
	left := l.objects()
	for _, c := range ended {
		all[c.name].Remains = left[c.name] != nil
	}
	answers := map[string]string{}
	for name, v := range all {
		text, err := json.Marshal(v)
		testenv.Must(l.t, err)
		answers[name] = strings.ReplaceAll(string(text), l.repo, "REPO")
	}
	return answers
}

// contentOf returns the fields that the cases edit.
func contentOf(o manifest.Map) []manifest.Value {
	metadata := o["metadata"]
	return []manifest.Value{o["data"], o["spec"], o["rules"], manifest.Get(metadata, "labels"), manifest.Get(metadata, "annotations", "a")}
}

func errorConditions(app manifest.Map) string {
	if app["status"] == nil {
		return "The controller has not looked at the app."
	}
	var messages []string
	for _, condition := range manifest.Items(app, "status", "conditions") {
		if strings.HasSuffix(manifest.Text(condition, "type"), "Error") {
			messages = append(messages, manifest.Text(condition, "message"))
		}
	}
	return strings.Join(messages, "; ")
}

func syncFailure(app manifest.Map) string {
	state := manifest.Get(app, "status", "operationState")
	if manifest.Text(state, "phase") == "Succeeded" {
		return ""
	}
	// A failed patch is quoted whole, over several lines, and the cause comes last.
	message := strings.TrimSpace(manifest.Text(state, "message"))
	message = message[strings.LastIndex(message, "\n")+1:]
	return regexp.MustCompile(`"/[^"]*"`).ReplaceAllString(message, "FILE")
}
