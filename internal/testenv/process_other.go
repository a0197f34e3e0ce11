//go:build !linux

package testenv

import "syscall"

// childAttributes keep Ctrl-C from a child, so that its parent can stop things in order.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
