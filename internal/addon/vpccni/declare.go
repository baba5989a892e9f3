package vpccni

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

func invalid(name, message string) error {
	return &setting.Invalid{Path: field + "." + name, Message: message}
}

// Declare implements addon.Draft.
func (d *draft) Declare(spec v1alpha1.Spec) ([]setting.Declared, error) {
	want := spec.VPCCNI
	// On a live EKS cluster the version is handled by EKS, and has been removed from spec before this point.
	if want != nil && want.Version != "" && (d.set == nil || !strings.HasPrefix(d.version()+"-", "v"+strings.TrimPrefix(want.Version, "v")+"-")) {
		return nil, invalid("version", "only a live EKS cluster can say what version "+want.Version+" of the VPC CNI is made of; ask one, or apply that version's manifest")
	}
	if want == nil || len(want.Env) == 0 && want.CustomNetworking == nil && want.Workload == nil {
		return nil, nil
	}
	if d.set == nil {
		return nil, d.missing()
	}
	var declared []setting.Declared
	_, errs := schema.Check(want) // the stage warns, with the stored variables in view
	env := schema.Declared(want)
	if custom := want.CustomNetworking; custom != nil {
		for _, zone := range slices.Sorted(maps.Keys(custom.Subnets)) {
			declared = append(declared, setting.Declared{Name: subnetPrefix + zone, Value: object.JSON(custom.Subnets[zone])})
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		if why := d.unfit(variable); why != "" {
			errs = append(errs, invalid(mainEnv+variable, why))
		}
		for _, name := range homes(&d.before.Spec, variable) {
			declared = append(declared, setting.Declared{Name: name, Value: object.JSON(env[variable])})
		}
	}
	return append(declared, workload.Settings(want.Workload)...), errors.Join(errs...)
}

func (d *draft) missing() error {
	if !d.cluster.Live {
		return errors.New("the dump holds no VPC CNI; add the output of: kubectl -n kube-system get ds -o yaml")
	}
	return errors.New("no DaemonSet in kube-system runs the VPC CNI; install it first, or drop vpcCNI from the declaration")
}

// unfit says why a variable cannot be written here, or "".
func (d *draft) unfit(variable string) string {
	for _, name := range homes(&d.before.Spec, variable) {
		if why := unwritable(&d.before.Spec, name); why != "" {
			return why
		}
	}
	return ""
}
