package kustomize

import (
	"bytes"
	"path"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/internal/sops"
)

// decrypted is for a file that Kustomize parses. The only .env files that are
// still encrypted by then are a ConfigMap's, which is no place for a secret.
func (v *volume) decrypted(name string, data []byte) ([]byte, error) {
	if format, encrypted := sops.Detect(name, data); !encrypted || format == sops.Dotenv || v.asFlux {
		return data, nil
	}
	return v.in.DecryptVerbatim(name, data)
}

// decryptSecretSources points secret generators at decrypted copies, so that a
// ConfigMap made from the same file still gets it encrypted.
func (v *volume) decryptSecretSources(dir string, k *types.Kustomization) error {
	if v.asFlux {
		return nil
	}
	for i := range k.SecretGenerator {
		g := &k.SecretGenerator[i]
		if g.EnvSource != "" {
			g.EnvSources, g.EnvSource = append(g.EnvSources, g.EnvSource), ""
		}
		for j, file := range g.EnvSources {
			var err error
			g.EnvSources[j], err = v.decryptedCopy(dir, file)
			if err != nil {
				return err
			}
		}
		for j, entry := range g.FileSources {
			key, file := keyAndFile(entry)
			if plain, err := v.decryptedCopy(dir, file); err != nil {
				return err
			} else if plain != file {
				g.FileSources[j] = key + "=" + plain
			}
		}
	}
	return nil
}

// decryptedCopy returns file itself if that is not encrypted, or cannot be
// read, which is for Kustomize to report.
func (v *volume) decryptedCopy(dir, file string) (string, error) {
	name, data, ok := v.peek(dir, file)
	if !ok {
		return file, nil
	}
	plain, err := v.in.DecryptVerbatim(name, data)
	if err != nil || bytes.Equal(plain, data) {
		return file, err
	}
	// Beside the original, the same load restriction holds for it.
	name += ".decrypted"
	v.virtual[name] = plain
	return filepath.Rel(v.abs(dir), v.abs(name))
}

func (v *volume) peek(dir, file string) (name string, data []byte, ok bool) {
	name, _, err := v.files.Resolve(path.Join(dir, file))
	if err == nil {
		data, err = v.files.ReadFile(name)
	}
	return name, data, err == nil
}
