package render

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
)

// replacement returns what to set in place of another plugin's variable, or "".
func replacement(name string) string {
	for _, spec := range all.Generators {
		for _, r := range spec.Replaces {
			if ok, _ := path.Match(r.Pattern, name); ok {
				return r.With
			}
		}
	}
	return ""
}

// replaced returns the entries of plugin.env that another plugin would act on, and that nothing has read.
func replaced(env *generators.Env) []string {
	return slices.DeleteFunc(env.Unread(), func(name string) bool { return replacement(name) == "" })
}

// refuseUnread keeps an app that was written for another plugin from being rendered without its settings.
func refuseUnread(app part) error {
	var problems []error
	for _, name := range replaced(app.in.Env) {
		problems = append(problems, fmt.Errorf("plugin.env: %s is another plugin's, and the %s generator does not read it; set %s", name, app.choice.Title, replacement(name)))
	}
	return errors.Join(problems...)
}

// refuseForeign words the error for the first parameter that is no setting.
func (p part) refuseForeign() error {
	a := p.foreign[0]
	if with := replacement(strings.ToUpper(a.Name)); with != "" {
		return fmt.Errorf("%s: %s is another plugin's; set %s", a.Origin, a.Name, with)
	}
	_, _, err := p.table.Apply(a)
	return err
}
