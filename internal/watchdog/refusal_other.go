//go:build !linux

package watchdog

// onRefusedMemory has nothing to do: only Linux holds Go's heap to RLIMIT_DATA.
func onRefusedMemory(string) {}
