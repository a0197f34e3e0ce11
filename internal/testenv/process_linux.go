package testenv

import "syscall"

// childAttributes keep Ctrl-C from a child, so that its parent can stop things in
// order, and end it if the parent dies without doing so.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
