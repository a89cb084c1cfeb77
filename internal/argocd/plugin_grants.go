package argocd

import (
	"fmt"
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

// FromRepository returns a plugin that a repository defines. It has no grants, it cannot lift
// the time limit, and its commands run only where the repository may run builds.
func (p Plugin) FromRepository() Plugin {
	p.Network, p.Read, p.Env, p.Grants = false, nil, nil, nil
	p.FromBranch, p.Flags.Timeout = true, nil
	return p
}

// AnswersTo reports whether a source that names a plugin means this one.
func (p Plugin) AnswersTo(name string) bool {
	return name == p.Name || slices.Contains(p.Aliases, name)
}

// MergePlugins joins lists of plugins. If two answer to one name, the plugin of the earlier list keeps that name.
func MergePlugins(lists ...[]Plugin) (merged []Plugin) {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(merged, func(p Plugin) bool { return p.AnswersTo(name) })
	}
	for _, p := range slices.Concat(lists...) {
		if !isTaken(p.Name) {
			p.Aliases = slices.DeleteFunc(slices.Clone(p.Aliases), isTaken)
			merged = append(merged, p)
		}
	}
	slices.SortFunc(merged, bySocket)
	return merged
}

// commands returns all that says what the plugin runs. Its default settings and variables may hold the steps of a build.
func (p Plugin) commands() [][]string {
	return [][]string{p.Init, p.Generate, p.Find, p.Dynamic, p.Defaults, {fmt.Sprint(p.Flags.Env)}}
}
