// Package authenticator asks the real aws-iam-authenticator's mapper whom an aws-auth ConfigMap lets in.
package authenticator

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/kubetend/kubetend/test/testenv"
)

// Identity is who a caller is in Kubernetes. Placeholders are not filled in.
type Identity struct {
	Username string
	Groups   []string
}

// Answer is what the authenticator makes of a ConfigMap.
type Answer struct {
	// Complaint is its error on reading the data, if any.
	Complaint string
	// Admitted holds the callers that get in.
	Admitted map[string]Identity
}

// Ask takes a ConfigMap's data, and callers' ARNs as STS reports them.
type Ask func(data map[string]string, callers ...string) Answer

// Start runs the program of test/lab/authenticator until the test ends.
func Start(tb testing.TB) Ask {
	tb.Helper()
	cmd := exec.Command(testenv.Tool(tb, "authenticator"))
	cmd.Stderr = os.Stderr
	in, out := testenv.Must(cmd.StdinPipe()), testenv.Must(cmd.StdoutPipe())
	testenv.Check(tb, cmd.Start())
	tb.Cleanup(func() {
		_ = in.Close()
		testenv.Check(tb, cmd.Wait())
	})
	questions, answers := json.NewEncoder(in), json.NewDecoder(out)
	return func(data map[string]string, callers ...string) (answer Answer) {
		type question struct {
			Data    map[string]string
			Callers []string
		}
		if err := questions.Encode(question{data, callers}); err != nil {
			panic(err)
		}
		if err := answers.Decode(&answer); err != nil {
			panic(err)
		}
		return answer
	}
}
