//go:build linux

package harness

import (
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Terminal starts a command on a terminal of its own. The process's Output is the screen, and keyboard takes keys.
func (l *Lab) Terminal(name string, args ...string) (p *Process, keyboard io.Writer) {
	l.tb.Helper()
	outer, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	l.Must(err)
	l.tb.Cleanup(func() { _ = outer.Close() })
	fd := int(outer.Fd())
	l.Must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	l.Must(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 120}))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	l.Must(err)
	inner, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	l.Must(err)
	defer inner.Close()

	cmd := l.Command(name, args...)
	cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR=")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inner, inner, inner
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	p = l.StartCommand(cmd)
	go func() { _, _ = io.Copy(&p.both, outer) }() // it ends with an error when the command does
	return p, outer
}
