package cli_test

import (
	"net"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubetend/kubetend/internal/cli"
)

func run(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	streams, in, out, errOut := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	code = cli.Run(t.Context(), append([]string{"kubetend"}, args...), streams)
	return code, out.String(), errOut.String()
}

func TestUnreachableClusterIsNamed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	closed := "https://" + listener.Addr().String()
	listener.Close()
	t.Setenv("KUBECONFIG", t.TempDir()+"/none")
	for _, command := range []string{"inspect", "plan", "verify", "history", "apply --yes --set kubeProxy={}", "rollback --yes"} {
		code, stdout, stderr := run(t, "", append(strings.Fields(command), "--server", closed, "--token", "hunter2")...)
		if code != 2 || stdout != "" || !strings.Contains(stderr, "cannot reach the cluster at "+closed) || strings.Contains(stderr, "hunter2") {
			t.Errorf("%s: exit %d\n%s%s", command, code, stdout, stderr)
		}
	}
}
