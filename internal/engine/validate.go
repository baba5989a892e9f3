package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/baseline"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/planner"
)

// Validation is what Validate says of a declaration that has no fault.
type Validation struct {
	// Kubernetes is the version that it was checked against.
	Kubernetes string   `json:"kubernetes"`
	Warnings   []string `json:"warnings,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// Validate plans a request against the baselines of a Kubernetes minor version, and returns an error where that plan is
// refused. With minor 0, it is enough that some version takes it.
func Validate(ctx context.Context, request Request, minor int) (*Validation, error) {
	spec, _, err := request.resolve(nil)
	if err != nil {
		return nil, err
	}
	newest := min(cmp.Or(minor, baseline.NewestMinor), baseline.NewestMinor)
	v, fault := validateAt(request, spec, newest)
	for older := newest - 1; minor == 0 && v == nil && older >= baseline.OldestMinor && ctx.Err() == nil; older-- {
		if v, _ = validateAt(request, spec, older); v != nil {
			v.Warnings = append(v.Warnings, fmt.Sprintf("it is refused after Kubernetes 1.%d; pass --kubernetes to check it against yours", older))
		}
	}
	if v == nil {
		return nil, fault
	}
	if v.Notes = slices.Clone(request.Input.Ignored); minor > newest {
		v.Notes = append(v.Notes, fmt.Sprintf("this kubetend knows Kubernetes up to 1.%d, and has checked against that", newest))
	}
	return v, nil
}

func validateAt(request Request, spec v1alpha1.Spec, minor int) (*Validation, error) {
	v := &Validation{Kubernetes: fmt.Sprint("1.", minor)}
	var faults []error
	for _, a := range builtin.Addons().NamedIn(spec) {
		if a.Check != nil {
			warnings, err := a.Check(spec)
			v.Warnings, faults = append(v.Warnings, warnings...), append(faults, request.Place(err))
			a.Carry(v1alpha1.Spec{}, &spec)
		}
	}
	cluster, err := stockCluster(&spec, "v"+v.Kubernetes+".99")
	if err != nil {
		return nil, err
	}
	// Each add-on is planned by itself, so that a fault in one does not hide those of the next.
	for _, a := range builtin.Addons().NamedIn(spec).Where(func(a addon.Addon) bool { return !a.Derived }) {
		own := v1alpha1.Spec{Rollout: spec.Rollout}
		a.Carry(spec, &own)
		proposal, err := planner.Plan(inputOf(cluster, nil), planner.Declare{Spec: own})
		if err != nil {
			faults = append(faults, request.Place(err))
			continue
		}
		proposal.Plan.Place(request.Input.Where)
		for _, stage := range proposal.Plan.Stages {
			for _, refusal := range stage.Refusals {
				faults = append(faults, errors.New(refusal))
			}
			if a.Workload != nil {
				v.Warnings = append(v.Warnings, stage.Warnings...)
			}
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return v, nil
}

// stockCluster returns a cluster with nothing but the baselines. An add-on whose version does not follow Kubernetes has
// its declared one already, because the one that it would come from is not known; that version is taken out of spec.
func stockCluster(spec *v1alpha1.Spec, kubernetes string) (addon.Cluster, error) {
	empty := &snapshot.Snapshot{Namespace: metav1.NamespaceSystem, Version: kubernetes}
	cluster := addon.Cluster{Snapshot: empty, Distribution: distro.Recognise(empty), Stock: true}
	params := addon.Params{Kubernetes: kubernetes, APIServer: baseline.PlaceholderAPIServer, DNSAddress: "192.0.2.254"}
	for _, a := range builtin.Addons().Where(baseline.Has) {
		objects, err := baseline.Objects(a, params)
		if err == nil {
			cluster, err = cluster.WithObjects(objects)
		}
		if err != nil {
			return cluster, err
		}
		life := a.Lifecycle(*spec)
		if life.Version == "" || a.Workload.Baseline.FollowsKubernetes {
			continue
		}
		if found := a.Find(cluster); life.Version != v1alpha1.FollowCluster {
			_, _, pod := cluster.Workload(found.Roots[0])
			container := object.Container(&pod.Spec, found.Container)
			container.Image = strings.TrimSuffix(container.Image, found.Version) + "v" + strings.TrimPrefix(life.Version, "v")
		}
		*spec = a.WithLifecycle(*spec, v1alpha1.Lifecycle{State: life.State})
	}
	return cluster, nil
}
