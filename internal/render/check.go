package render

import (
	"errors"

	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

// Invalid is a mistake in the declaration.
type Invalid struct {
	// Path is below spec, so that the caller can add the file and line.
	Path    string
	Message string
}

func (i *Invalid) Error() string { return i.Message }

// check judges the declaration as apply would, short of what only a cluster can tell.
func (j *job) check() error {
	errs := j.checkProxy()
	if j.spec.CoreDNS != nil {
		if _, err := config.Settings(j.spec.CoreDNS); err != nil {
			errs = append(errs, &Invalid{"coreDNS", err.Error()})
		}
	}
	return errors.Join(errs...)
}

func (j *job) checkProxy() (errs []error) {
	j.proxy = schema.Config{}
	want := j.spec.KubeProxy
	if want == nil || want.Config == nil || len(want.Config.Raw) == 0 {
		return nil
	}
	var err error
	if j.proxy, err = schema.Flatten(want.Config.Raw); err != nil {
		return []error{&Invalid{"kubeProxy.config", err.Error()}}
	}
	for _, problem := range schema.Check(j.proxy, j.Minor) {
		errs = append(errs, &Invalid{"kubeProxy.config." + problem.Path, problem.Message + "; " + problem.Fix})
	}
	return errs
}
