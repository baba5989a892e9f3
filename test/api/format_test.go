package api_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/test/relay"
)

var recordJournal = flag.Bool("record-journal", false, "record the fixture of a journal format that has none")

// journalStages are a fixture's files: the cluster before, after each finished revision, and with the journal as a crash left it.
var journalStages = []string{"0-original.yaml", "1-applied.yaml", "2-bare.yaml", "3-unfinished.yaml"}

// TestEveryJournalFormat rolls back what each format's own kubetend wrote. A fixture is never recorded again.
func TestEveryJournalFormat(t *testing.T) {
	r := startRelayed(t)
	must(r.client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: journal.Namespace}}, metav1.CreateOptions{}))(r.cluster)
	fixture := func(format int) string { return filepath.Join("testdata", fmt.Sprint("journal-format-", format)) }
	if *recordJournal {
		r.record(fixture(journal.Format))
	}
	for format := 1; format <= journal.Format; format++ {
		var stages []contents
		for _, name := range journalStages {
			r.restore(nil)
			r.createFrom(filepath.Join(fixture(format), name))
			stages = append(stages, r.contents())
		}
		crashed := stages[len(stages)-1]
		r.says(r.exits(0, nil, "history"), "metricsBindAddress=0.0.0.0:10249", "kube-proxy=removed", "running")
		for i := len(stages) - 2; i >= 0; i-- {
			r.exits(0, nil, "rollback", "--yes")
			r.holds(stages[i])
		}

		r.restore(crashed)
		r.says(r.exits(0, nil, "apply", "--yes", "--set", unfinishedChange), "it will be finished")
		r.says(r.field(dnsConfig, "data"), "cache 60", "consul")

		// Undoing it is a change, so the refusal that follows may not exit 2.
		r.restore(crashed)
		r.says(r.exits(1, nil, "apply", "--yes", "--set", "coreDNS.upstreams=[nowhere]"), "was undone, and then", "nowhere")
		r.holds(stages[len(stages)-2])

		r.restore(crashed)
		newer := strconv.Itoa(journal.Format + 1)
		r.patch(object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: journal.Namespace, Name: "revision-2"}, `{"stringData":{"format":"`+newer+`"}}`)
		for _, args := range [][]string{{"rollback", "--yes"}, {"apply", "--yes"}, bareDNS, {"history"}} {
			r.says(r.refuses(args...), "revision-2: it has format "+newer, "upgrade kubetend")
		}
	}
}

const unfinishedChange = `coreDNS.plugins=[{name: cache, args: "60"}]`

func (r relayed) record(dir string) {
	r.check(os.Mkdir(dir, 0o755))
	stage := 0
	keep := func() {
		var documents []string
		for _, obj := range r.contents().sorted() {
			if obj.GetKind() != "Lease" && (obj.GetKind() != "Secret" || stage == len(journalStages)-1) {
				documents = append(documents, string(must(yaml.Marshal(object.Manifest(obj)))(r.cluster)))
			}
		}
		r.check(os.WriteFile(filepath.Join(dir, journalStages[stage]), []byte(strings.Join(documents, "---\n")), 0o644))
		stage++
	}
	// The command line would record this machine's name.
	e := &engine.Engine{Client: must(kube.Connect(must(clientcmd.BuildConfigFromFlags("", r.kubeconfig))(r.cluster)))(r.cluster)}
	options := engine.Options{Identity: "ada@laptop", Show: func(*plan.Plan) {}, Confirm: func(context.Context) error { return nil }, Report: func(step.Event) {}}
	apply := func(sets ...string) engine.Outcome {
		request := engine.Request{Input: &declaration.Input{}, Sets: sets}
		return must(e.Apply(kube.WithAttempts(r.Context(), 1), request, options))(r.cluster).Outcome
	}

	r.installKubeadm()
	keep()
	r.same(string(apply(openMetrics, "kubeProxy.workload.podLabels.team=net", consulZone, "coreDNS.workload.replicas=3")), string(engine.Applied))
	keep()
	r.same(string(must(e.Apply(r.Context(), engine.Bare{Names: []string{proxy}}, options))(r.cluster).Outcome), string(engine.Applied))
	keep()
	down := false
	r.handler.Store(new(relay.Handler(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		if down {
			return relay.Dropped.Strike(request, server)
		}
		down = strings.HasSuffix(relay.WriteOf(request), "/configmaps/coredns")
		return server.RoundTrip(request)
	})))
	r.same(string(apply(unfinishedChange)), string(engine.Stuck))
	keep()
}
