package clusterapi

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// The variables that clusterctl always sets.
const (
	nameVariable      = "CLUSTER_NAME"
	namespaceVariable = "NAMESPACE"
	controlPlaneCount = "CONTROL_PLANE_MACHINE_COUNT"
	workerCount       = "WORKER_MACHINE_COUNT"
)

var builtIn = []string{nameVariable, namespaceVariable, controlPlaneCount, workerCount}

type value struct {
	text, origin string
	// compound marks a list or map in the file, such as clusterctl's providers.
	compound bool
	// retyped marks one that clusterctl would print otherwise, as it does 1.30.
	retyped bool
}

// values are held by folded name.
type values map[string]value

// fold makes case irrelevant in a name, as it is in clusterctl.yaml.
func fold(name string) string { return strings.ToUpper(name) }

func (v values) text(name string) string { return v[fold(name)].text }

// values gathers the Application's, the file's and the setting's, weakest first.
func (g Generator) values(in *generators.Input, decrypt func(name string, data []byte) ([]byte, error)) (values, error) {
	vars := values{
		nameVariable:      {text: in.Env.AppName(), origin: "the Application's name"},
		namespaceVariable: {text: in.Env.Get(generators.AppNamespace), origin: "the Application's destination"},
		controlPlaneCount: {text: "1"},
		workerCount:       {text: "0"},
	}
	if g.VariablesFile != "" {
		name := in.Path(g.VariablesFile)
		data, err := in.Repo.ReadFile(name)
		if err != nil {
			return vars, fmt.Errorf("clusterapi.variablesFile: %w", err)
		}
		data, err = decrypt(name, data)
		if err != nil {
			return vars, err
		}
		if err := vars.readFile(in.Parser, name, data); err != nil {
			return vars, err
		}
	}
	const origin = "clusterapi.variables"
	for _, name := range slices.Sorted(maps.Keys(g.Variables)) {
		if vars[fold(name)].origin == origin {
			return vars, repeatedName(origin, name)
		}
		vars[fold(name)] = value{text: g.Variables[name], origin: origin}
	}
	return vars, nil
}

func repeatedName(origin, name string) error {
	return fmt.Errorf("%s: %s is set twice, as case does not matter in a name; remove one", origin, fold(name))
}

func (v values) readFile(parser manifest.Parser, source string, data []byte) error {
	// This finds repeated keys and alias bombs, which the node parser lets pass.
	docs, err := parser.Documents(source, data)
	if err != nil || len(docs) == 0 {
		return err
	}
	if _, isMap := docs[0].(manifest.Map); !isMap || len(docs) > 1 {
		return fmt.Errorf("%s: must be one map of NAME: value, as clusterctl.yaml is", source)
	}
	var fields map[string]yaml.Node
	nodes, err := manifest.Nodes(manifest.Clean(data))
	if err == nil {
		err = slices.DeleteFunc(nodes, manifest.IsEmpty)[0].Decode(&fields)
	}
	if err != nil {
		return manifest.YAMLError(source, err)
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		n := fields[name]
		origin := fmt.Sprintf("%s:%d", source, n.Line)
		if seen[fold(name)] {
			return repeatedName(origin, name)
		}
		seen[fold(name)] = true
		if n.Alias != nil {
			n = *n.Alias
		}
		if n.Tag != "!!null" {
			v[fold(name)] = value{text: n.Value, origin: origin, compound: n.Kind != yaml.ScalarNode, retyped: isRetyped(&n)}
		}
	}
	return nil
}

func isRetyped(n *yaml.Node) bool {
	switch n.Tag {
	case "!!int", "!!float":
		var number float64
		return n.Decode(&number) != nil || strconv.FormatFloat(number, 'f', -1, 64) != n.Value
	case "!!bool":
		return n.Value != strings.ToLower(n.Value)
	}
	return n.Tag == "!!timestamp"
}

const labelPattern = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`

var (
	dnsLabel     = regexp.MustCompile(`^` + labelPattern + `$`)
	dnsSubdomain = regexp.MustCompile(`^` + labelPattern + `(\.` + labelPattern + `)*$`)
)

// checkBuiltIn holds them to clusterctl's rules, and respells the counts as it does.
func (v values) checkBuiltIn() error {
	if name := v[nameVariable]; !dnsSubdomain.MatchString(name.text) || len(name.text) > 253 {
		return fmt.Errorf("%s: %s must be a DNS name: at most 253 lower-case letters, digits, dashes and dots", name.origin, nameVariable)
	}
	switch namespace := v[namespaceVariable]; {
	case namespace.text == "":
		return fmt.Errorf("%s: gives no namespace; set spec.destination.namespace, or %s in clusterapi.variables", namespace.origin, namespaceVariable)
	case !dnsLabel.MatchString(namespace.text) || len(namespace.text) > 63:
		return fmt.Errorf("%s: %s must be a DNS label: at most 63 lower-case letters, digits and dashes", namespace.origin, namespaceVariable)
	}
	for least, name := range []string{0: workerCount, 1: controlPlaneCount} {
		count, err := strconv.Atoi(v[name].text)
		if err != nil || count < least {
			return fmt.Errorf("%s: %s must be a whole number, %d or more", v[name].origin, name, least)
		}
		v[name] = value{text: strconv.Itoa(count), origin: v[name].origin, retyped: v[name].retyped}
	}
	return nil
}
