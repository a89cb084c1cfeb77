package clusterapi

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/sops"
)

// form lists the template's variables by name, each with what it would be if
// the setting held only those in committed. It decrypts nothing. A problem gives
// a shorter list, as the form is where the user fixes it.
func (g Generator) form(in *generators.Input, committed map[string]string) []Variable {
	encrypted := false
	leaveEncrypted := func(name string, data []byte) ([]byte, error) {
		_, encrypted = sops.Detect(name, data)
		return data, nil
	}
	current, _ := g.values(in, leaveEncrypted)
	templates, err := g.load(in, current)
	if err != nil {
		return nil
	}
	if link, err := g.linkTemplate(); err == nil {
		templates = append(templates, link)
	}
	g.Variables = committed
	defaults, _ := g.values(in, leaveEncrypted)
	found := map[string]Variable{}
	for _, t := range templates {
		for _, v := range t.variables() {
			if given, set := defaults[fold(v.Name)]; set {
				v.Required = false
				if encrypted && strings.HasPrefix(given.text, "ENC[") {
					v.Default = ""
				} else if given.text != "" {
					v.Default = given.text
				}
			}
			if _, seen := found[fold(v.Name)]; !seen || v.Required {
				found[fold(v.Name)] = v
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Variable) int { return strings.Compare(a.Name, b.Name) })
}
