package apiserver

import "syscall"

// endWithParent covers a test that panics or times out, and so runs no clean-up.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
