package jsonnet

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

const (
	specFile        = "spec.json"
	tankaGroup      = "tanka.dev"
	environmentKind = "Environment"
	// environmentKey names both the external variable behind tk.env and the injected label.
	environmentKey = tankaGroup + "/environment"
)

// environment is Tanka's Environment without its data. As JSON it is tk.env,
// so which fields are left out when empty is part of the format.
type environment struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string            `json:"name,omitempty"`
		Namespace string            `json:"namespace,omitempty"`
		Labels    map[string]string `json:"labels,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Namespace        string   `json:"namespace"`
		InjectLabels     bool     `json:"injectLabels,omitempty"`
		LabelFields      []string `json:"tankaEnvLabelFromFields,omitempty"`
		ResourceDefaults struct {
			Labels      map[string]string `json:"labels,omitempty"`
			Annotations map[string]string `json:"annotations,omitempty"`
		} `json:"resourceDefaults"`

		// The rest only reaches tk.env.
		APIServer      string   `json:"apiServer,omitempty"`
		ContextNames   []string `json:"contextNames,omitempty"`
		DiffStrategy   string   `json:"diffStrategy,omitempty"`
		ApplyStrategy  string   `json:"applyStrategy,omitempty"`
		Implementation string   `json:"exportJsonnetImplementation,omitempty"`
		ExpectVersions struct {
			Tanka string `json:"tanka,omitempty"`
		} `json:"expectVersions"`
	} `json:"spec"`
}

func parseEnvironment(source string, data []byte) (*environment, error) {
	env := &environment{APIVersion: tankaGroup + "/v1alpha1", Kind: environmentKind}
	env.Spec.Namespace = "default"
	if err := decodeJSON(data, env); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if server := env.Spec.APIServer; server != "" && !strings.Contains(server, "://") {
		env.Spec.APIServer = "https://" + server
	}
	return env, nil
}

// decodeJSON words a wrong type by its field, and not by the Go type it missed.
func decodeJSON[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errors.New(strings.TrimSpace(wrong.Field + " cannot be a JSON " + wrong.Value))
	} else if err != nil {
		return fmt.Errorf("invalid JSON: %w", err)
	}
	return nil
}

// readSpec returns nil if there is no such file, or it holds some other data.
func readSpec(files *repo.FS, name string) (*environment, error) {
	if kind, err := files.Kind(name); kind != repo.File {
		return nil, err
	}
	data, err := files.ReadFile(name)
	if err == nil {
		data, err = manifest.Parser{}.Text(name, data)
	}
	if err != nil || !describesEnvironment(data) {
		return nil, err
	}
	return parseEnvironment(name, data)
}

// describesEnvironment allows for Tanka not asking for apiVersion or kind.
func describesEnvironment(data []byte) bool {
	if bytes.Contains(data, []byte(`"`+tankaGroup+"/")) {
		return true
	}
	v, _ := manifest.FromJSON(string(data)) // What is no JSON shows no other sign.
	inSpec := func(key string) bool { return manifest.Get(v, "spec", key) != nil }
	return manifest.Get(v, "apiVersion") == nil && (manifest.Get(v, "kind") == environmentKind ||
		slices.ContainsFunc([]string{"namespace", "apiServer", "contextNames", "injectLabels", "resourceDefaults"}, inSpec))
}

func isEnvironment(o manifest.Object) bool {
	return o.Group() == tankaGroup && o.Kind() == environmentKind
}

// place gives env the metadata that depends on where the project's root is.
func (e *evaluation) place(env *environment) error {
	if sent := e.in.Repo.Sent(); !e.tanka.rooted && sent != "." {
		return fmt.Errorf("%s: the project's %s %w", e.entry, ProjectFile, repo.ErrNotSent)
	}
	env.Metadata.Namespace = e.tanka.fromRoot(e.entry)
	return nil
}

// static renders the environment that a spec.json describes.
func (e *evaluation) static(ctx context.Context, env *environment, spec string) ([]manifest.Object, error) {
	if err := e.place(env); err != nil {
		return nil, err
	}
	env.Metadata.Name = e.tanka.fromRoot(path.Dir(e.entry))
	code, err := json.Marshal(env)
	if err != nil {
		return nil, err
	}
	m := e.machine(ctx, e.tanka)
	m.ExtCode(environmentKey, string(code))
	output, err := m.run("")
	if err != nil {
		return nil, err
	}
	return env.objects(spec, e.entry, "output", output)
}

// label returns the value of the label that spec.injectLabels adds.
func (env *environment) label() (string, error) {
	fields := env.Spec.LabelFields
	if len(fields) == 0 {
		fields = []string{".metadata.name", ".metadata.namespace"}
	}
	whole, err := manifest.FromGo(env)
	if err != nil {
		return "", err
	}
	var parts []string
	for _, field := range fields {
		switch v := manifest.Get(whole, strings.Split(strings.TrimPrefix(field, "."), ".")...).(type) {
		case string, bool:
			parts = append(parts, fmt.Sprint(v))
		default:
			return "", fmt.Errorf("the label %s is made from %s, which is %s, not a string", environmentKey, field, manifest.TypeOf(v))
		}
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, ":")))
	return hex.EncodeToString(sum[:24]), nil
}
