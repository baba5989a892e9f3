//go:build linux

package harness

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// cluster is a running lab, whichever test has it.
type cluster struct {
	dir, version string
	nodes        int
	used         bool   // it needs a reset
	stop         func() // nil for a lab that someone else started
}

// installing keeps two labs from filling the cache at once.
var installing sync.Mutex

// start brings a lab up under `lab hold`, which takes it down when this process ends, however it does.
func start(nodes int, version string) (*cluster, error) {
	parent, err := os.MkdirTemp("", "kubetend-lab-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(parent); err != nil { // the lab makes its own folder
		return nil, err
	}
	c := &cluster{dir: parent, version: version, nodes: nodes}
	installing.Lock()
	err = c.run("install")
	installing.Unlock()
	if err != nil {
		return nil, err
	}

	hold := c.script("hold", fmt.Sprint(nodes))
	hold.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of Ctrl-C's reach
	var stderr bytes.Buffer
	hold.Stderr = &stderr
	lifeline, err := hold.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := hold.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := hold.Start(); err != nil {
		return nil, err
	}
	c.stop = func() {
		_ = lifeline.Close()
		_, _ = io.Copy(io.Discard, stdout)
		_ = hold.Wait()
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "lab is up") {
			return c, nil
		}
	}
	c.stop()
	return nil, fmt.Errorf("the lab did not start: %s", &stderr)
}

// attach uses a lab that is already up.
func attach(dir string) *cluster {
	nodes, _ := filepath.Glob(filepath.Join(dir, "node*", "pid"))
	return &cluster{dir: dir, version: Version(), nodes: len(nodes), used: true}
}

func (c *cluster) down() {
	if c != nil && c.stop != nil {
		c.stop()
	}
}

func (c *cluster) script(args ...string) *exec.Cmd {
	cmd := exec.Command(Root("test", "lab", "lab"), args...)
	cmd.Env = append(os.Environ(), "LAB_DIR="+c.dir, "LAB_K8S="+c.version)
	return cmd
}

func (c *cluster) run(args ...string) error {
	if out, err := c.script(args...).CombinedOutput(); err != nil {
		return fmt.Errorf("lab %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return nil
}
