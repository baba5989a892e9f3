//go:build e2e && linux

package e2e

import (
	"io"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

func TestProxyOnATerminal(t *testing.T) {
	lab := borrowProxy(t)
	args := []string{"apply", "--set", openMetrics, "--set", allAtOnce}
	answer := func(keys string, meanwhile func()) *harness.Process {
		process, keyboard := lab.Terminal("kubetend", args...)
		process.WaitFor("[y/N]")
		meanwhile()
		_, err := io.WriteString(keyboard, keys)
		lab.Must(err)
		return process
	}

	lab.untouched(func() {
		lab.Kubetend(args...).Exits(2).Says("--yes")
		answer("\n", func() {}).Wait().Exits(2)
		answer("\x03", func() {}).Wait().Exits(2)
	})

	// An edit while the question stands makes a new plan, and that is asked about again.
	process := answer("y\ny\n", func() { lab.editByHand("kube-proxy", "config.conf", "strictARP: false", "strictARP: true") })
	process.WaitFor("Revision 1 applied")
	process.Wait().Exits(0)
	lab.wantOpen(lab.Nodes...)
	if !strings.Contains(lab.storedFile(), "strictARP: true") {
		t.Error("the other writer's edit is lost")
	}
	for what, text := range map[string]string{"the new plan": "has changed since", "colour": "\x1b[32m✓", "a line that is redrawn": "\r\x1b[K"} {
		if !strings.Contains(process.Output(), text) {
			t.Errorf("the screen lacks %s: %q", what, process.Output())
		}
	}
}
