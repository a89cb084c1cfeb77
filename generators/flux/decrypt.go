package flux

import (
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sops"
)

// decryption is spec.decryption, and nil where there is none. The keys are
// always the project's, never those of its secretRef.
type decryption struct {
	Provider string `json:"provider"`
}

// files decrypts those that Kustomize needs in the clear, in k and its bases.
func (d *decryption) files(in *generators.Input, tree *overlay, dir string, k types.Kustomization) error {
	if d == nil {
		return nil
	}
	if d.Provider != "sops" {
		return fmt.Errorf("%s: spec.decryption.provider is %q; it must be sops", dir, d.Provider)
	}
	files, seen := repo.New(tree.base), map[string]bool{dir: true}
	var visit func(dir string, k types.Kustomization)
	visit = func(dir string, k types.Kustomization) {
		for _, name := range secretFiles(k) {
			name = path.Join(dir, name)
			if files.IsFile(name) {
				tree.add(name, func() ([]byte, error) {
					data, err := files.ReadFile(name)
					if err != nil {
						return nil, err
					}
					return in.Decrypt(name, data)
				})
			}
		}
		for _, entry := range slices.Concat(k.Resources, k.Components, k.Bases) { //nolint:staticcheck // Old files still have it.
			base := path.Join(dir, entry)
			if name := kustomize.Find(files, base); name != "" && !seen[base] {
				seen[base] = true
				k, _ := kustomize.Read(in.Parser, files, name) // The build reports a broken one.
				visit(base, k)
			}
		}
	}
	visit(dir, k)
	return nil
}

func secretFiles(k types.Kustomization) (names []string) {
	for _, g := range k.SecretGenerator {
		names = append(names, g.EnvSources...)
		for _, entry := range g.FileSources {
			names = append(names, entry[strings.Index(entry, "=")+1:])
		}
	}
	for _, patch := range k.Patches {
		names = append(names, patch.Path)
	}
	return names
}

// object decrypts an object as a whole, or else the files in a Secret's data.
func (d *decryption) object(in *generators.Input, o manifest.Object) (manifest.Object, error) {
	encrypted := o.NeedsDecryption()
	switch {
	case d == nil && encrypted:
		return o, fmt.Errorf("%s: %s is encrypted with SOPS; set spec.decryption.provider to sops", o.Source, o)
	case d == nil || strings.EqualFold(annotation(o, kustomizeGroup+"/decrypt"), "disabled"):
		return o, nil
	case encrypted:
		return in.DecryptObject(o)
	case !isCore(o, "Secret"):
		return o, nil
	}
	entries, _ := o.Data["data"].(manifest.Map)
	for name := range entries {
		data, _ := base64.StdEncoding.DecodeString(o.Text("data", name))
		if _, encrypted := sops.Detect(name, data); encrypted {
			plain, err := in.Decrypt(name, data)
			if err != nil {
				return o, fmt.Errorf("%s: %s: data.%w", o.Source, o, err)
			}
			entries[name] = base64.StdEncoding.EncodeToString(plain)
		}
	}
	return o, nil
}
