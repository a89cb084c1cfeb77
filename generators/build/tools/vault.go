package tools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/avp"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

// The stand-in for argocd-vault-plugin asks the worker for the text that replaces each
// placeholder, through the relay for downloads. The worker records it, and applies a review's decoys.

// VaultQuestion is the kind of Ref whose URL is a generators.VaultValue in JSON.
const VaultQuestion fetch.Kind = "placeholder"

// AnswerAboutVault is the worker's side.
func AnswerAboutVault(in *generators.Input, ref fetch.Ref) (fetch.Download, error) {
	if !in.NoSecrets {
		return fetch.Download{}, errors.New("slipway stands in for this program only with --secrets placeholder")
	}
	var value generators.VaultValue
	if err := json.Unmarshal([]byte(ref.URL), &value); err != nil {
		return fetch.Download{}, err
	}
	return fetch.Download{Data: []byte(in.StandIn(value))}, nil
}

func runVaultPlugin(args []string) error {
	flags := pflag.NewFlagSet(avp.Program, pflag.ContinueOnError)
	config := flags.StringP("config-path", "c", "", "a file of settings, whose content only varies the placeholders")
	secret := flags.StringP("secret-name", "s", "", "a Secret of settings, whose name only varies the placeholders")
	flags.Bool("verbose-sensitive-output", false, "accepted for compatibility")
	flags.Bool("disable-token-cache", false, "accepted for compatibility")
	switch err := flags.Parse(args); {
	case err != nil:
		return err
	case flags.Arg(0) == "version":
		return printLine(avp.Program + " (slipway's stand-in, for --secrets placeholder)")
	case flags.Arg(0) != "generate":
		return fmt.Errorf("%q %w, which has generate and version", strings.Join(args, " "), errUnsupported)
	case flags.NArg() < 2:
		return errors.New("usage: " + avp.Program + " generate PATH")
	}
	store := fmt.Sprintf("%q %q %s %q", *secret, *config, digestOfFile(*config), storeVariables())
	return withInput(".", func(in *generators.Input) error { return generateWithStandIns(in, flags.Arg(1), store) })
}

var (
	storeVariable = regexp.MustCompile(`^(ARGOCD_ENV_)?(AVP|VAULT|AWS|AZURE|GOOGLE|SOPS|OP_CONNECT|K8S_SECRET)_`)
	loginVariable = regexp.MustCompile(`^\w*(TOKEN|PASSWORD|KEY|_ID|_SECRET)=`)
)

// storeVariables returns the variables that choose the store. A login is left out, since placeholders are printed.
func storeVariables() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(entry string) bool {
		return !storeVariable.MatchString(entry) || loginVariable.MatchString(entry)
	})
}

// digestOfFile returns "" unless name is a relative path to a file, which is then one of the repository's.
func digestOfFile(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || filepath.IsAbs(name) {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	_, _ = io.Copy(hash, file) // The real program would report a file that cannot be read.
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// generateWithStandIns prints the manifests of a file, a directory or "-".
func generateWithStandIns(in *generators.Input, target, store string) error {
	names, err := vaultPluginInputs(target)
	if err != nil {
		return err
	}
	var printed []manifest.Object
	for _, name := range names {
		objects, err := readVaultPluginInput(in, name)
		if err != nil {
			return err
		}
		for _, o := range objects {
			if err := avp.Replace(o.Data, askWorker(in, o, store)); err != nil {
				return fmt.Errorf("%s: %s: %w", o.Source, o, err)
			}
		}
		printed = append(printed, objects...)
	}
	return emit("", manifest.Stream(printed), false)
}

func askWorker(in *generators.Input, o manifest.Object, store string) avp.StandIn {
	// Values for a chart pass through the program if they are given a kind.
	isManifest := o.Text("apiVersion") != "" && (o.Data["metadata"] != nil || o.Data["items"] != nil)
	return func(r avp.Reference) (string, error) {
		// For the program's SOPS backend, a path names an encrypted file.
		value := generators.NewVaultValue(r, store+digestOfFile(r.Path))
		value.Templated = !isManifest
		question, err := json.Marshal(value)
		if err != nil {
			return "", err
		}
		answer, err := in.Remote.Get(context.Background(), fetch.Ref{Kind: VaultQuestion, URL: string(question)})
		return string(answer.Data), err
	}
}

// vaultPluginInputs lists what the program reads: every YAML and JSON file at any depth, hidden or not.
func vaultPluginInputs(target string) (names []string, err error) {
	if target == "-" {
		return []string{target}, nil
	}
	err = filepath.WalkDir(target, func(name string, _ fs.DirEntry, err error) error {
		if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			names = append(names, name)
		}
		return err
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s: has no YAML or JSON file", target)
	}
	return names, err
}

// readVaultPluginInput returns a file's documents. A List stays whole, as the program goes by the List's own kind and annotations.
func readVaultPluginInput(in *generators.Input, name string) (objects []manifest.Object, err error) {
	data, err := readArg(name)
	if err != nil {
		return nil, err
	}
	if name == "-" {
		name = "standard input"
	}
	if bytes.HasPrefix(data, []byte("{")) && json.NewDecoder(bytes.NewReader(data)).Decode(new(json.RawMessage)) != nil {
		return nil, fmt.Errorf("%s: starts with {, so the program takes it for JSON, and it is not valid JSON; for YAML, start it with ---", name)
	}
	docs, err := in.Parser.Lenient(nil).Documents(name, data)
	for i, doc := range docs {
		if manifest.Text(doc, "kind") == "" {
			return nil, fmt.Errorf("%s: document %d has no kind, which the program refuses", name, i+1)
		}
		objects = append(objects, manifest.Object{Data: manifest.Fields(doc), Source: name})
	}
	return objects, err
}
