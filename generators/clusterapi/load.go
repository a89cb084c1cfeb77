package clusterapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// The names of a provider's templates start so.
const (
	templatePrefix = "cluster-template"
	classPrefix    = "clusterclass-"
)

// NamedFiles returns paths and globs for the files that are the generator's input,
// and so no manifests.
func (g Generator) NamedFiles() []string {
	names := []string{g.Template, g.VariablesFile, path.Join(g.Template, templatePrefix+"*.yaml"), path.Join(g.Template, classPrefix+"*.yaml")}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// load returns the ClusterClass templates that are needed, then the cluster's.
func (g Generator) load(in *generators.Input, vars values) ([]*template, error) {
	if strings.Contains(g.Template, "://") {
		return nil, errors.New("clusterapi.template: must be in the repository; commit a copy of the template")
	}
	name := in.Path(g.Template)
	_, info, err := in.Repo.Resolve(name)
	if err != nil {
		return nil, fmt.Errorf("clusterapi.template: %w", err)
	}
	isDir := info.Kind == repo.Dir
	if isDir {
		name, err = g.flavorIn(in, name)
		if err != nil {
			return nil, err
		}
	} else if g.Flavor != "" {
		return nil, fmt.Errorf("%s: is a file, so clusterapi.flavor has nothing to choose from; set clusterapi.template to its directory", name)
	}
	cluster, err := readTemplate(in, name, vars[namespaceVariable].text)
	if err != nil || !isDir {
		return []*template{cluster}, err
	}
	var templates []*template
	for _, class := range cluster.missingClasses(in.Parser, vars) {
		file := path.Join(path.Dir(name), classPrefix+class.Name+".yaml")
		// Without the file, the class may be in the management cluster.
		if strings.Contains(class.Name, "/") || !in.Repo.IsFile(file) {
			continue
		}
		t, err := readTemplate(in, file, class.Namespace)
		if err != nil {
			return nil, err
		}
		templates = append(templates, t)
	}
	return append(templates, cluster), nil
}

func (g Generator) flavorIn(in *generators.Input, dir string) (string, error) {
	entries, err := in.Repo.ReadDir(dir)
	if err != nil {
		return "", err
	}
	want := templatePrefix + ".yaml"
	if g.Flavor != "" {
		want = templatePrefix + "-" + g.Flavor + ".yaml"
	}
	var flavors []string
	for _, e := range entries {
		if e.Name == want {
			return path.Join(dir, want), nil
		}
		if rest, ok := strings.CutPrefix(e.Name, templatePrefix+"-"); ok && path.Ext(rest) == ".yaml" {
			flavors = append(flavors, strings.TrimSuffix(rest, ".yaml"))
		}
	}
	if len(flavors) == 0 {
		return "", fmt.Errorf("%s: has no %s; set clusterapi.template", dir, want)
	}
	return "", fmt.Errorf("%s: has no %s; set clusterapi.flavor to one of %s", dir, want, strings.Join(flavors, ", "))
}

func readTemplate(in *generators.Input, name, namespace string) (*template, error) {
	data, err := in.Repo.ReadFile(name)
	if err != nil {
		return nil, err
	}
	data, err = in.Parser.Text(name, data)
	if err != nil {
		return nil, err
	}
	t, err := parseTemplate(name, string(data))
	if err == nil {
		t.namespace = namespace
	}
	return t, err
}

// missingClasses lists the ClusterClasses that the template uses and does not
// hold. It works while variables are still missing, so that those of a class
// reach the same form and the same error; any problem is left for render.
func (t *template) missingClasses(parser manifest.Parser, vars values) []manifest.Identity {
	vars = maps.Clone(vars)
	for _, use := range t.variables() {
		if _, set := vars[fold(use.Name)]; !set && use.Required {
			vars[fold(use.Name)] = value{text: "unset"}
		}
	}
	text, _ := t.expand(vars)
	objects, _ := parser.Lenient(nil).Parse(t.source, []byte(text))
	known := map[manifest.Identity]bool{}
	for _, o := range objects {
		known[manifest.Identity{Group: o.Group(), Kind: o.Kind(), Namespace: t.namespace, Name: o.Name()}] = true
	}
	var classes []manifest.Identity
	for _, o := range objects {
		if class := classOf(o, t.namespace); class.Name != "" && !known[class] {
			known[class], classes = true, append(classes, class)
		}
	}
	return classes
}

// classOf returns a Cluster's class, by v1beta1's fields or v1beta2's.
func classOf(o manifest.Object, namespace string) manifest.Identity {
	if !isCluster(o) {
		return manifest.Identity{}
	}
	return manifest.Identity{
		Group: coreGroup, Kind: "ClusterClass",
		Name:      cmp.Or(o.Text("spec", "topology", "class"), o.Text("spec", "topology", "classRef", "name")),
		Namespace: cmp.Or(o.Text("spec", "topology", "classNamespace"), o.Text("spec", "topology", "classRef", "namespace"), namespace),
	}
}
