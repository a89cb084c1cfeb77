// Package startup keeps the garbage collector from running while the libraries start.
// They make no garbage worth collecting, and most commands take less time than they do.
// The package imports little, so Go starts it before most of them.
package startup

import "runtime/debug"

var gcPercent = debug.SetGCPercent(-1)

// Finish turns the collector on again.
func Finish() { debug.SetGCPercent(gcPercent) }
