package jsonnet

import (
	gojsonnet "github.com/google/go-jsonnet"

	"github.com/slipway/slipway/generators/jsonnet/fast"
)

// VM is the evaluator that slipway uses everywhere. It shows the fast functions'
// guard all the code that it is given.
type VM struct {
	*gojsonnet.VM
	Guard *fast.Guard
}

// NewVM returns a VM. A plain one has go-jsonnet's own standard library.
func NewVM(plain bool) VM {
	vm := VM{VM: gojsonnet.MakeVM()}
	if !plain {
		vm.Guard = fast.Install(vm.VM)
	}
	return vm
}

// ExtCode binds an external variable to code.
func (vm VM) ExtCode(name, code string) {
	vm.Guard.See([]byte(code))
	vm.VM.ExtCode(name, code)
}

// TLACode binds a top-level argument to code.
func (vm VM) TLACode(name, code string) {
	vm.Guard.See([]byte(code))
	vm.VM.TLACode(name, code)
}

// Importer sets where imports come from.
func (vm VM) Importer(importer gojsonnet.Importer) {
	vm.VM.Importer(guardedImporter{importer, vm.Guard, map[string]bool{}})
}

type guardedImporter struct {
	importer gojsonnet.Importer
	guard    *fast.Guard
	seen     map[string]bool
}

func (g guardedImporter) Import(from, wanted string) (gojsonnet.Contents, string, error) {
	contents, name, err := g.importer.Import(from, wanted)
	if err == nil && !g.seen[name] {
		g.seen[name] = true
		g.guard.See(contents.Data())
	}
	return contents, name, err
}
