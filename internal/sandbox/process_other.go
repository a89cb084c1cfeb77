//go:build !linux

package sandbox

// Elsewhere an orphan goes to init, so the process group is all that can be reached.
const adoptsOrphans = false

// AdoptOrphans does nothing on this system.
func AdoptOrphans() error { return nil }

type process struct{ group int }

func descendants() []process { return nil }

func openForWriting([]process) []string { return nil }
