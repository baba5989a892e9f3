package api_test

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/step"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

// applyRacing lets a rival write between kubetend's read of the ConfigMap and its update.
func (c *cluster) applyRacing(rival func()) *engine.Result {
	c.Helper()
	config, race := rest.CopyConfig(c.server.Config), sync.OnceFunc(rival)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport(func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodPut && strings.HasSuffix(request.URL.Path, "/configmaps/"+proxy) && !request.URL.Query().Has("dryRun") {
				race()
			}
			return next.RoundTrip(request)
		})
	})
	e := &engine.Engine{Client: must(kube.Connect(config))(c)}
	request := engine.Request{Input: &declaration.Input{}, Sets: []string{openMetrics}}
	return must(e.Apply(c.Context(), request, engine.Options{
		Identity: "test", Show: func(*plan.Plan) {}, Confirm: func(context.Context) error { return nil }, Report: func(step.Event) {},
	}))(c)
}

func raceOnAnotherKey(c *cluster) {
	result := c.applyRacing(func() { c.edit("kubeconfig.conf", ":6443", ":8443") })
	c.same(string(result.Outcome), string(engine.Applied))
	c.says(c.content(), ":8443", "metricsBindAddress: 0.0.0.0:10249")
}

func raceOnTheSameFile(c *cluster) {
	theirs := strings.Replace(c.file(), "min: null", "min: 7", 1)
	result := c.applyRacing(func() { c.edit(fileKey, "min: null", "min: 7") })
	c.same(c.file(), theirs)
	c.says(result.Failure, "changed by someone else")
	c.same(string(result.Outcome), string(engine.Undone))
	c.apply(openMetrics)
	c.run(0, "rollback", "--yes")
	c.same(c.file(), theirs)
}

func secondWriter(c *cluster) {
	lock := must(journal.Acquire(c.Context(), c.client, "ada@laptop", func(string) {}))(c)
	unlock := sync.OnceFunc(lock.Unlock)
	defer unlock()
	c.says(c.writesNothing(2, "apply", "--yes", "--set", openMetrics), "ada@laptop is changing this cluster")
	unlock()
	c.apply(openMetrics)
}

// controllerPlansAgain changes the file between the controller's plan for a new declaration and its lock.
func controllerPlansAgain(c *cluster) {
	request := engine.Request{Input: &declaration.Input{}, Sets: []string{openMetrics}}
	rival := sync.OnceFunc(func() { c.edit(fileKey, "min: null", "min: 7") })
	result := must((&engine.Engine{Client: c.client}).Apply(c.Context(), request, engine.Options{
		Identity: "test", Show: func(*plan.Plan) {}, Report: func(step.Event) {},
		Unattended: true,
		Review:     func(*plan.Plan) ([]risk.Flag, error) { return nil, nil },
		Confirm: func(context.Context) error {
			rival()
			return nil
		},
	}))(c)
	c.same(string(result.Outcome), string(engine.Applied))
	c.says(c.file(), "min: 7", "metricsBindAddress: 0.0.0.0:10249")
}
