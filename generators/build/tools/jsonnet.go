package tools

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	gojsonnet "github.com/google/go-jsonnet"
	"github.com/spf13/pflag"

	"github.com/slipway/slipway/generators/jsonnet"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
)

type jsonnetCommand struct {
	vm                          jsonnet.VM
	search                      []string
	outputFile, multiDir        string
	exec, stream, dirs, version bool
	noNewline                   bool
	maxTrace                    int
}

func runJsonnet(args []string) error {
	limits, err := limit.Read()
	if err != nil {
		return err
	}
	parser := manifest.Parser{Limits: &limits}
	c := jsonnetCommand{vm: jsonnet.NewVM(os.Getenv(PlainJsonnet) == "true")}
	flags := c.flags()
	if err := flags.Parse(args); err != nil {
		return err
	}
	if c.version {
		return printLine("Jsonnet commandline interpreter (Go implementation) " + gojsonnet.Version())
	}
	if flags.NArg() != 1 {
		return errors.New("give exactly one file")
	}
	inherited := filepath.SplitList(os.Getenv("JSONNET_PATH"))
	slices.Reverse(inherited)
	c.vm.Importer(&cleanImporter{parser, gojsonnet.FileImporter{JPaths: append(inherited, c.search...)}, map[string]gojsonnet.Contents{}})
	c.vm.ErrorFormatter.SetMaxStackTraceSize(c.maxTrace)
	c.vm.OutputNewline = !c.noNewline

	name, code := "<cmdline>", []byte(flags.Arg(0))
	if !c.exec {
		name = flags.Arg(0)
		code, err = readArg(name)
		if err == nil {
			code, err = jsonnet.CleanSource(parser, name, code)
		}
		if err != nil {
			return err
		}
	}
	c.vm.Guard.See(code)
	output, err := c.evaluate(name, string(code))
	if err != nil {
		return err
	}
	return emit(c.outputFile, []byte(output), c.dirs)
}

func (c *jsonnetCommand) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("jsonnet", pflag.ContinueOnError)
	f.BoolVarP(&c.exec, "exec", "e", false, "take the argument as code")
	f.StringArrayVarP(&c.search, "jpath", "J", nil, "a directory to import from; the last wins")
	f.StringVarP(&c.outputFile, "output-file", "o", "", "write to this file")
	f.StringVarP(&c.multiDir, "multi", "m", "", "write one file for each field into this directory")
	f.BoolVarP(&c.dirs, "create-output-dirs", "c", false, "create missing directories")
	f.BoolVarP(&c.stream, "yaml-stream", "y", false, "write an array as a YAML stream")
	f.BoolVarP(&c.vm.StringOutput, "string", "S", false, "write a string as plain text")
	f.BoolVar(&c.noNewline, "no-trailing-newline", false, "add no newline at the end")
	f.IntVarP(&c.vm.MaxStack, "max-stack", "s", c.vm.MaxStack, "the deepest stack allowed")
	f.IntVarP(&c.maxTrace, "max-trace", "t", 20, "the longest stack trace shown")
	f.BoolVarP(&c.version, "version", "v", false, "print the version")
	variable := func(name, short string, set func(name, value string), code func(name, value string), importer string) {
		f.FuncP(name, short, "NAME=VALUE, or NAME to take it from the environment", func(arg string) error {
			key, value, given := strings.Cut(arg, "=")
			if !given {
				value, given = os.LookupEnv(key)
				if !given {
					return fmt.Errorf("the environment variable %s is not set", key)
				}
			}
			set(key, value)
			return nil
		})
		f.Func(name+"-file", "NAME=FILE", func(arg string) error {
			key, file, given := strings.Cut(arg, "=")
			if !given {
				return errors.New("it must be NAME=FILE")
			}
			code(key, fmt.Sprintf("%s @'%s'", importer, strings.ReplaceAll(file, "'", "''")))
			return nil
		})
	}
	variable("ext-str", "V", c.vm.ExtVar, c.vm.ExtCode, "importstr")
	variable("ext-code", "", c.vm.ExtCode, c.vm.ExtCode, "import")
	variable("tla-str", "A", c.vm.TLAVar, c.vm.TLACode, "importstr")
	variable("tla-code", "", c.vm.TLACode, c.vm.TLACode, "import")
	return f
}

//nolint:staticcheck // Only the deprecated calls take code that was read already and still import relative to it.
func (c *jsonnetCommand) evaluate(name, code string) (string, error) {
	switch {
	case c.multiDir != "":
		files, err := c.vm.EvaluateSnippetMulti(name, code)
		if err != nil {
			return "", err
		}
		return c.writeFiles(files)
	case c.stream:
		docs, err := c.vm.EvaluateSnippetStream(name, code)
		if len(docs) == 0 {
			return "", err
		}
		return "---\n" + strings.Join(docs, "---\n") + "...\n", err
	}
	return c.vm.EvaluateSnippet(name, code)
}

// writeFiles writes even a file that is unchanged, so that it counts as an output.
func (c *jsonnetCommand) writeFiles(files map[string]string) (string, error) {
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !filepath.IsLocal(strings.TrimLeft(name, "/")) {
			return "", fmt.Errorf("%s leads outside %s", name, c.multiDir)
		}
		target := filepath.Join(c.multiDir, name)
		if err := emit(target, []byte(files[name]), c.dirs); err != nil {
			return "", err
		}
		list.WriteString(target + "\n")
	}
	return list.String(), nil
}

// cleanImporter takes files as people save them.
type cleanImporter struct {
	parser  manifest.Parser
	files   gojsonnet.FileImporter
	cleaned map[string]gojsonnet.Contents
}

func (i *cleanImporter) Import(from, wanted string) (gojsonnet.Contents, string, error) {
	contents, name, err := i.files.Import(from, wanted)
	if _, done := i.cleaned[name]; err == nil && !done {
		var data []byte
		data, err = jsonnet.CleanSource(i.parser, name, contents.Data())
		if err == nil {
			i.cleaned[name] = gojsonnet.MakeContentsRaw(data)
		}
	}
	return i.cleaned[name], name, err
}
