package argocd

import (
	"reflect"
	"slices"
)

// LimitedTo returns a plugin that a branch may have edited, without the grants that the trusted plugins do not give it.
// A grant is given to a plugin's commands, so a plugin with other commands has none. Withheld is true if grants were removed.
func (p Plugin) LimitedTo(trusted []Plugin) (_ Plugin, withheld bool) {
	i := slices.IndexFunc(trusted, func(other Plugin) bool {
		return reflect.DeepEqual(p.commands(), other.commands()) && p.Name == other.Name
	})
	var granted []string
	if i >= 0 {
		granted = trusted[i].Grants
	}
	p.FromBranch = i < 0
	if !slices.ContainsFunc(p.Grants, func(grant string) bool { return !slices.Contains(granted, grant) }) {
		return p, false
	}
	p.Network, p.Read, p.Env, p.Grants = false, nil, nil, nil
	return p, true
}

// commands returns all that says what the plugin runs. Its default settings may hold the steps of a build.
func (p Plugin) commands() [][]string {
	return [][]string{p.Init, p.Generate, p.Find, p.Dynamic, p.Defaults}
}
