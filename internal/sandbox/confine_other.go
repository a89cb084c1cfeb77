//go:build !linux || !(amd64 || arm64)

package sandbox

func landlockVersion() int { return 0 }

func hasSeccomp() bool { return false }

func confineThread(Command) error { return nil }
