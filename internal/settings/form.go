package settings

import "strings"

// Field is one field of the form in Argo CD's UI.
type Field struct {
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

// Field returns the setting's field. Its default is what holds once the
// Application's own entry is removed: the file's value, if the form can show it.
func (s Setting) Field(file []Assignment) Field {
	f := Field{Name: s.Name, Title: s.Name, Tooltip: strings.ReplaceAll(s.Doc, "`", ""), ItemType: "string", CollectionType: "string"}
	if len(s.Choices) > 0 {
		f.Tooltip += " One of: " + strings.Join(s.Choices, ", ") + "."
	}
	shown := Text(s.Name, &f.String, "")
	switch {
	case s.Type == TypeFlag:
		f.ItemType, f.String = "boolean", "false"
	case s.Type == TypePairs:
		f.CollectionType, shown = "map", Pairs(s.Name, &f.Map, "")
	case s.Type.isList():
		f.CollectionType, shown = "array", List(s.Name, &f.Array, "")
	}
	for _, a := range file {
		if a.Name == s.Name {
			_ = shown.Set(a.Value) // A value that the form cannot show leaves no default.
		}
	}
	return f
}
