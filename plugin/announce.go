package plugin

import (
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Parameter is one field of the form in Argo CD's UI.
type Parameter struct {
	Name           string            `json:"name"`
	Title          string            `json:"title"`
	Tooltip        string            `json:"tooltip"`
	Required       bool              `json:"required,omitempty"`
	ItemType       string            `json:"itemType"`
	CollectionType string            `json:"collectionType"`
	String         string            `json:"string,omitempty"`
	Array          []string          `json:"array,omitempty"`
	Map            map[string]string `json:"map,omitempty"`
}

// Discover reports whether the app has asked for slipway, by having its settings file.
func Discover(req Request) (bool, error) {
	j, err := newJob(req)
	if err != nil {
		return false, err
	}
	defer j.close()
	kind, err := j.files.Kind(repo.Join(j.Path, generators.SettingsFile))
	return kind == repo.File, err
}

// Parameters returns the settings that apply to the app. It renders nothing.
//
// A fault in the app is no error here: the form is where the user mends it.
func Parameters(req Request) ([]Parameter, error) {
	j, err := newJob(req)
	if err != nil {
		return nil, err
	}
	defer j.close()
	manifest.SetLimits(j.Policy.Limits)
	in, err := j.input()
	if err != nil {
		return nil, err
	}
	// A default is what holds once the Application's own entry is removed.
	file, _ := fromFile(in)
	defaults, err := newSettings(file)
	if err != nil {
		defaults, file = &settings{}, nil
	}
	s, err := j.settings(in)
	if err != nil {
		s = defaults
	}
	c, _ := detect(in, s)
	s.chooseHelm(in)
	var form []Parameter
	for _, row := range declared() {
		if !c.uses(&row) || row.name == "helm.valuesObject" {
			continue
		}
		if row.name == clusterVariables {
			if fields := clusterVariableFields(in, s, defaults); len(fields) > 0 {
				form = append(form, fields...)
				continue
			}
		}
		p := row.parameter()
		switch {
		case row.name == "generator" && !c.afterHelm:
			p.String = c.name
		case row.name == "helm.parameters":
			p.Map, _ = helm.Defaults(in)
		}
		for _, a := range file {
			if a.name == row.name {
				p.setDefault(a)
			}
		}
		form = append(form, p)
	}
	return form, nil
}

func (s *setting) parameter() Parameter {
	p := Parameter{Name: s.name, Title: s.name, Tooltip: strings.ReplaceAll(s.doc, "`", ""), ItemType: "string", CollectionType: "string"}
	if len(s.choices) > 0 {
		p.Tooltip += " One of: " + strings.Join(s.choices, ", ") + "."
	}
	switch {
	case s.shape == shapeFlag:
		p.ItemType, p.String = "boolean", "false"
	case s.shape == shapePairs:
		p.CollectionType = "map"
	case s.shape.isList():
		p.CollectionType = "array"
	}
	return p
}

// setDefault shows a value from the settings file, if the form can hold it.
func (p *Parameter) setDefault(a assignment) {
	switch p.CollectionType {
	case "array":
		p.Array, _ = decodeList(a.value, scalar)
	case "map":
		_ = pairs(p.Name, &p.Map, "").set(a.value)
	default:
		p.String, _ = scalar(a.value)
	}
}

// SettingNames returns the name of every setting, followed by suffix.
func SettingNames(suffix string) []string {
	var names []string
	for _, row := range declared() {
		names = append(names, row.name+suffix)
	}
	return names
}
