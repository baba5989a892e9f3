package addon

import (
	"reflect"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
)

// section returns the add-on's field of spec, which is a pointer. It goes by the JSON tags, so that an add-on need only name its key.
func (a Addon) section(spec *v1alpha1.Spec) reflect.Value {
	for field, value := range reflect.ValueOf(spec).Elem().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == a.Field {
			return value
		}
	}
	panic("v1alpha1.Spec has no field " + a.Field)
}

// Named reports whether the declaration mentions the add-on.
func (a Addon) Named(spec v1alpha1.Spec) bool { return !a.section(&spec).IsNil() }

// Carry copies the add-on's part of one declaration into another.
func (a Addon) Carry(from v1alpha1.Spec, to *v1alpha1.Spec) { a.section(to).Set(a.section(&from)) }

// Lifecycle returns the add-on's declared state and version. Both are empty for an add-on that does not run as pods,
// or is derived.
func (a Addon) Lifecycle(spec v1alpha1.Spec) v1alpha1.Lifecycle {
	if a.Derived {
		return v1alpha1.Lifecycle{}
	}
	return a.sectionLifecycle(spec)
}

func (a Addon) sectionLifecycle(spec v1alpha1.Spec) (lifecycle v1alpha1.Lifecycle) {
	if a.Workload != nil && a.Named(spec) {
		reflect.ValueOf(&lifecycle).Elem().Set(a.section(&spec).Elem().FieldByName("Lifecycle"))
	}
	return lifecycle
}

// WithLifecycle returns a copy of spec that gives a workload this state and version.
func (a Addon) WithLifecycle(spec v1alpha1.Spec, lifecycle v1alpha1.Lifecycle) v1alpha1.Spec {
	section := a.section(&spec)
	copied := reflect.New(section.Type().Elem())
	if !section.IsNil() {
		copied.Elem().Set(section.Elem())
	}
	copied.Elem().FieldByName("Lifecycle").Set(reflect.ValueOf(lifecycle))
	section.Set(copied)
	return spec
}

// WithState is WithLifecycle for a state alone.
func (a Addon) WithState(spec v1alpha1.Spec, state v1alpha1.State) v1alpha1.Spec {
	return a.WithLifecycle(spec, v1alpha1.Lifecycle{State: state, Version: a.Lifecycle(spec).Version})
}
