package build

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/slipway/slipway/internal/avp"
)

// notFound matches how the sandbox, sh, bash and env say that a program is missing.
var notFound = regexp.MustCompile(`(?m)([\w./+-]+)['’]?(?: is not installed|: (?:command )?not found|: [Nn]o such file or directory)$`)

// program is the name of a program that a command could not find.
type program string

// isKnown reports whether slipway can do the program's work.
func (p program) isKnown() bool { return p.isTankas() || p == avp.Program }

func (p program) isTankas() bool { return p == "tk" || p == "jb" }

// missingProgram returns a program that a command's messages call missing, or "". It prefers a program that isKnown.
func missingProgram(messages string) (first program) {
	for _, match := range notFound.FindAllStringSubmatch(messages, -1) {
		name := program(path.Base(match[1]))
		if name.isKnown() {
			return name
		}
		first = cmp.Or(first, name)
	}
	return first
}

// hint returns a line that says how to repair a command that failed with these messages, or "".
func (s *Session) hint(messages string) string {
	plugin, missing := s.in.Plugin, missingProgram(messages)
	sandboxHint := s.host.Sandbox.Hint(messages)
	switch {
	case missing == avp.Program && !s.in.NoSecrets:
		return "\nInstall argocd-vault-plugin; or, for a dry run that needs neither the program nor its secrets, give --secrets placeholder"
	case sandboxHint != "" && s.isCutOffFromVault():
		return "\nWith --secrets placeholder, a plugin that runs argocd-vault-plugin has no network, whatever its grants; " +
			"its helm and kustomize download through slipway"
	// A Tanka plugin's command is often a script that only its own image has.
	case plugin.Hosted() && (missing.isTankas() || missing != "" && strings.Contains(plugin.Name, "tanka")):
		return "\nslipway renders Tanka with no tk, jb or helm. In place of this plugin, use the ready file deploy/plugins/tanka.yaml " +
			"(in the image, /usr/share/slipway/plugins/tanka.yaml), with " + plugin.Name + " among its slipway/aliases"
	case missing.isTankas():
		return "\nThe generators jsonnet and tanka do the work of tk and jb, with no build"
	case sandboxHint != "" && plugin.Hosted():
		return "\nPlugins are sandboxed; the operator can open more with the annotations slipway/network, slipway/read and slipway/env"
	}
	return sandboxHint
}
