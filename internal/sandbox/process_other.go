//go:build !linux

package sandbox

import "github.com/slipway/slipway/internal/limit"

// Elsewhere an orphan goes to init, so the process group is all that can be reached.
const adoptsOrphans = false

func becomeSubreaper() error { return nil }

func descendants() []process { return nil }

func usage([]process) (int, limit.Size) { return 0, 0 }

func unlinkedSize([]process) limit.Size { return 0 }

func openForWriting([]process) []string { return nil }
