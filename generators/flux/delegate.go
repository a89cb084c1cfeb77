package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/sourceignore"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

// pair is a source, and the object that has Flux apply it.
type pair struct {
	sourceKind, kind, apiVersion string
	source, spec                 manifest.Map
}

func (g Generator) delegate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	interval := cmp.Or(g.Interval, "10m")
	if d, err := time.ParseDuration(interval); err != nil || d <= 0 {
		return nil, fmt.Errorf("flux.interval: %q is not a duration, such as 10m", interval)
	}
	name, namespace := in.Env.AppName(), in.Env.Get(generators.AppNamespace)
	if namespace == "" {
		return nil, errors.New("the Application has no destination namespace to put the Flux objects in")
	}
	describe := g.kustomizationPair
	if generators.Peer[*helm.Generator](in).Chart != "" {
		describe = g.releasePair
	}
	p, err := describe(ctx, in, name)
	if err != nil {
		return nil, err
	}
	if g.SecretName != "" {
		p.source["secretRef"] = manifest.Map{"name": g.SecretName}
	}
	object := func(apiVersion, kind string, spec manifest.Map) manifest.Object {
		spec["interval"] = interval
		maps.DeleteFunc(spec, func(_ string, v manifest.Value) bool { return v == "" })
		return manifest.Object{Source: in.Path(generators.SettingsFile), Data: manifest.Map{
			"apiVersion": apiVersion, "kind": kind, "metadata": manifest.Map{"name": name, "namespace": namespace}, "spec": spec,
		}}
	}
	return []manifest.Object{object(sourceGroup+"/v1", p.sourceKind, p.source), object(p.apiVersion, p.kind, p.spec)}, nil
}

var scpStyle = regexp.MustCompile(`^([^/:@]+@[^/:]+):/?`)

func (g Generator) kustomizationPair(_ context.Context, in *generators.Input, name string) (pair, error) {
	p, dir := pair{sourceKind: kindGit, kind: kindKustomization, apiVersion: kustomizeGroup + "/v1"}, within(g.Path)
	switch {
	case g.OCIURL != "":
		if !strings.HasPrefix(g.OCIURL, "oci://") || g.OCIVersion == "" {
			return p, errors.New("flux.ociURL must start with oci://, and needs flux.ociVersion")
		}
		p.sourceKind = kindOCI
		p.source = manifest.Map{"url": fetch.WithoutLogin(g.OCIURL), "ref": ociRef(in.Env.Expand(g.OCIVersion)), "ignore": ignoreText(nil, true)}
	case g.OCIVersion != "":
		return p, errors.New("flux.ociVersion needs flux.ociURL")
	default:
		url, commit := in.Env.Get(generators.RepoURL), in.Env.Get(generators.Revision)
		if url == "" || commit == "" {
			return p, errors.New("flux.mode: delegate needs the repository's URL and commit; run it in a Git checkout that has an origin")
		}
		dir = in.Path(g.Path)
		if _, err := in.Repo.ReadDir(dir); err != nil {
			return p, fmt.Errorf("flux.path: %w", err)
		}
		p.source = manifest.Map{
			"url": fetch.WithoutLogin(scpStyle.ReplaceAllString(url, "ssh://$1/")), "ref": manifest.Map{"commit": commit},
			"ignore": ignoreText(in.Named, !in.Repo.IsFile(ignoreFile)),
		}
		if strings.HasPrefix(url, "oci://") {
			p.sourceKind, p.source["ref"] = kindOCI, ociRef(commit)
		}
	}
	p.spec = manifest.Map{
		"sourceRef": manifest.Map{"kind": p.sourceKind, "name": name}, "path": strings.TrimSuffix("./"+dir, "."),
		"prune": true, "wait": true, "targetNamespace": g.TargetNamespace,
	}
	return p, nil
}

func ociRef(version string) manifest.Map {
	switch {
	case strings.HasPrefix(version, "sha256:"):
		return manifest.Map{"digest": version}
	case strings.ContainsAny(version, "*<>=~^ ") || strings.HasSuffix(version, ".x"):
		return manifest.Map{"semver": version}
	}
	return manifest.Map{"tag": version}
}

// ignoreText keeps slipway's files from Flux, which would take them for
// manifests. Any pattern turns Flux's default ones off, so they are repeated.
func ignoreText(named map[string]bool, withDefaults bool) string {
	lines := []string{generators.SettingsFile}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		lines = append(lines, "/"+name)
	}
	if withDefaults {
		defaults := sourceignore.ExcludeExt + "," + sourceignore.ExcludeCI + "," + sourceignore.ExcludeExtra
		lines = append(lines, strings.Split(defaults, ",")...)
	}
	return strings.Join(lines, "\n") + "\n"
}

func (g Generator) releasePair(ctx context.Context, in *generators.Input, name string) (pair, error) {
	h := generators.Peer[*helm.Generator](in)
	p := pair{sourceKind: kindHelmRepo, kind: kindRelease, apiVersion: helmGroup + "/v2", source: manifest.Map{"url": fetch.WithoutLogin(h.RepoURL)}}
	if h.RepoURL == "" || h.ChartVersion == "" {
		return p, errors.New(`helm.chart needs helm.repoURL and helm.chartVersion; write "*" to follow the newest release`)
	}
	if !strings.HasPrefix(h.RepoURL, "http://") && !strings.HasPrefix(h.RepoURL, "https://") {
		p.source["type"], p.source["url"] = "oci", fetch.WithoutLogin("oci://"+strings.TrimPrefix(h.RepoURL, "oci://"))
	}
	if h.PassCredentials {
		p.source["passCredentials"] = true
	}
	action := func() manifest.Map {
		fields := manifest.Map{"crds": "CreateReplace"}
		if h.SkipCRDs {
			fields["crds"] = "Skip"
		}
		if h.SkipSchemaValidation {
			fields["disableSchemaValidation"] = true
		}
		return fields
	}
	p.spec = manifest.Map{
		"chart": manifest.Map{"spec": manifest.Map{
			"chart": h.Chart, "version": h.ChartVersion, "sourceRef": manifest.Map{"kind": kindHelmRepo, "name": name},
		}},
		"releaseName": cmp.Or(h.ReleaseName, name), "install": action(), "upgrade": action(),
		"targetNamespace": cmp.Or(h.Namespace, g.TargetNamespace, in.Env.Get(generators.AppNamespace)),
	}
	// A Report of its own tells whether these values, and no others, were decrypted.
	own := *in
	own.Report = new(generators.Report)
	values, err := h.MergedValues(ctx, &own)
	if own.Secret.Load() {
		return p, errors.New("helm.valueFiles: an encrypted file would stand in the clear in the HelmRelease; put it in a Secret, and add valuesFrom with a patch")
	}
	if err != nil || len(values) == 0 {
		return p, err
	}
	p.spec["values"], err = manifest.FromGo(values)
	return p, err
}
