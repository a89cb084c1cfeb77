//go:build !linux

package sandbox

// Elsewhere an orphan goes to init, so the process group is all that can be reached.
const adoptsOrphans = false

func becomeSubreaper() error { return nil }

func descendants() []process { return nil }

func openForWriting([]process) []string { return nil }
