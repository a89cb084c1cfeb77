//go:build !linux

package sandbox

import "syscall"

func withMountNamespace(attributes syscall.SysProcAttr) *syscall.SysProcAttr { return &attributes }

func mountReadOnly(string) error { return nil }
