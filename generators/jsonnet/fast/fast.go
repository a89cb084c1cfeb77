// Package fast replaces the slow functions of go-jsonnet's standard library
// with ones that give the same results, force the same values and fail alike.
//
// The replacements are in std.libsonnet. They stay in Jsonnet wherever they
// touch a caller's values, because a native function receives its arguments
// fully evaluated and without hidden fields.
package fast

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/astgen"
)

// Install makes vm use the replacements; other VMs keep the originals.
// It is safe for concurrent use. The Guard must be shown all code before vm evaluates it.
//
// The first call assigns astgen.StdAst, which every evaluation reads without a
// lock. One that starts meanwhile on another VM gets either tree whole, but the
// race detector will report it.
func Install(vm *jsonnet.VM) *Guard {
	publish()
	for _, native := range natives {
		vm.NativeFunction(native)
	}
	guard := &Guard{}
	vm.NativeFunction(native(guardName, 0, func([]any) any { return !guard.mayExtend }))
	return guard
}

var publish = sync.OnceFunc(func() {
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(&astgen.StdAst)), unsafe.Pointer(patch(astgen.StdAst)))
})
