package addon

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
)

const defaultTimeout = 2 * time.Minute

// Draft is a copy of an add-on's objects that settings are written into.
type Draft interface {
	setting.Store
	// Declare checks the add-on's part of a declaration and splits it into settings.
	Declare(spec v1alpha1.Spec) ([]setting.Declared, error)
	Route(want setting.Declared) plan.Route
	// Stage describes what was written, and adds its steps to their phases. It lists the native settings; the planner lists the others.
	Stage(intent Intent) (plan.Stage, error)
	// Verify compares declared, stored and running values. It is called on a draft to which nothing has been written.
	Verify(declared []setting.Declared) ([]Check, error)
}

// Intent is what a draft was written for.
type Intent struct {
	// Spec is the declaration that will be in force.
	Spec    v1alpha1.Spec
	Changes []setting.Change
	Holds   []setting.Hold
	// Native holds the declared settings that were not written.
	Native []setting.Declared
	// Restart is set where the pods are replaced to run what someone else has stored, which nothing has tried yet.
	Restart bool
}

// Timeout is how long one wave may take.
func (i Intent) Timeout() metav1.Duration {
	if i.Spec.Rollout != nil && i.Spec.Rollout.Timeout != nil {
		return *i.Spec.Rollout.Timeout
	}
	return metav1.Duration{Duration: defaultTimeout}
}

// MaxUnavailable is the declared cap on pods replaced at once, or nil.
func (i Intent) MaxUnavailable() *intstr.IntOrString {
	if i.Spec.Rollout == nil {
		return nil
	}
	return i.Spec.Rollout.MaxUnavailable
}
