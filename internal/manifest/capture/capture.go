// Package capture turns what differs between a cluster's add-ons and their baselines into a declaration.
package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/baseline"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// Result is a captured declaration.
type Result struct {
	Spec v1alpha1.Spec `json:"spec"`
	// Left says what the declaration does not express.
	Left  []string `json:"left,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Differences has, by add-on, those from the baseline that Spec does not account for. Omitted has the rest of Left.
	Differences map[string][]baseline.Difference `json:"-"`
	Omitted     map[string][]string              `json:"-"`
}

// Text returns the declaration as a file, with what it leaves out in comments.
func (r *Result) Text() string {
	var text strings.Builder
	for _, left := range r.Left {
		fmt.Fprintf(&text, "# Not captured from %s\n", strings.Join(strings.Fields(redact.Message(left)), " "))
	}
	return text.String() + object.YAML(v1alpha1.CoreAddons{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: v1alpha1.Kind}, ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.Name}, Spec: r.Spec,
	})
}

// Cluster captures some add-ons of a cluster that has its inventory. inForce is the declaration that was last applied.
func Cluster(addons addon.List, cluster addon.Cluster, inForce v1alpha1.Spec) (*Result, error) {
	params, err := baseline.Discover(cluster)
	if err != nil {
		return nil, err
	}
	r := &Result{Spec: v1alpha1.Spec{Rollout: inForce.Rollout}, Differences: map[string][]baseline.Difference{}, Omitted: map[string][]string{}}
	exact := r.settleVersion(&params, addons, cluster)
	isKubeadm := cluster.ConfigMap("kubeadm-config") != nil
	for _, a := range addons {
		source := addon.Source{Live: cluster.For(a), InForce: inForce, OwnImage: exact && isKubeadm}
		switch life := a.Lifecycle(inForce); {
		case a.Derived:
		case a.Capture == nil, life.State == v1alpha1.Absent && a.Missing(cluster):
			a.Carry(inForce, &r.Spec)
		case a.Missing(cluster):
			if baseline.Has(a) {
				r.Left = append(r.Left, a.Name+": all of it, since none is seen")
			}
		default:
			source.OwnImage = source.OwnImage && life.Version == ""
			if err := r.add(a, source, params); err != nil {
				return nil, err
			}
			if a.Workload != nil && life != (v1alpha1.Lifecycle{}) && life.State != v1alpha1.Absent {
				r.Spec = a.WithLifecycle(r.Spec, life)
			}
		}
	}
	if !isKubeadm && !cluster.Distribution.IsEKS() {
		r.Notes = append(r.Notes, "the add-ons were compared with kubeadm's, so the declaration may have settings that are the distribution's own, and has no images")
	}
	return r, nil
}

// settleVersion picks the baselines' version, and reports whether that is the cluster's own.
func (r *Result) settleVersion(params *addon.Params, addons addon.List, cluster addon.Cluster) bool {
	shown := params.Kubernetes
	for _, a := range addons.Where(baseline.Has) {
		if a.Workload.Baseline.FollowsKubernetes {
			shown = cmp.Or(shown, a.Find(cluster).Version)
		}
	}
	if _, err := baseline.ParseKubernetes(shown); err == nil {
		known := params.Kubernetes != ""
		params.Kubernetes = shown
		return known
	}
	minor := baseline.NewestMinor
	if release, err := version.ParseGeneric(shown); err == nil && release.Minor() < baseline.OldestMinor {
		minor = baseline.OldestMinor
	}
	params.Kubernetes = fmt.Sprintf("1.%d.0", minor)
	r.Notes = append(r.Notes, fmt.Sprintf("the cluster's version is not known or has no baseline, so the add-ons were compared with those of 1.%d", minor))
	return false
}

func (r *Result) add(a addon.Addon, source addon.Source, params addon.Params) error {
	if baseline.Has(a) {
		objects, err := baseline.Objects(a, baseline.WithOwnAddresses(params, nil))
		if err != nil {
			return err
		}
		source.Stock = addon.Cluster{Snapshot: &snapshot.Snapshot{Namespace: a.Namespace}, Distribution: source.Live.Distribution}
		if source.Stock, err = source.Stock.WithObjects(objects); err != nil {
			return err
		}
	}
	captured := a.Capture(source)
	a.Carry(captured.Spec, &r.Spec)
	r.Omitted[a.Name] = captured.Left
	if baseline.Has(a) && len(captured.Covered) > 0 {
		comparison := uncovered(baseline.Compare(a, source.Live, params), captured.Covered)
		r.Differences[a.Name], captured.Left = comparison.Differences, slices.Concat(captured.Left, describe(comparison))
	}
	for _, left := range captured.Left {
		r.Left = append(r.Left, a.Name+": "+left)
	}
	return nil
}

// uncovered keeps the differences from the baseline that no setting stands for. It leaves out the labels and
// annotations of the objects themselves, which change nothing that runs. A Service's do: they steer and select it.
func uncovered(comparison baseline.Comparison, covered []string) baseline.Comparison {
	comparison.Differences = slices.DeleteFunc(comparison.Differences, func(d baseline.Difference) bool {
		path := cmp.Or(d.File, d.Path)
		return strings.HasPrefix(path, "metadata.") && d.Object.Kind != "Service" || slices.ContainsFunc(covered, func(own string) bool {
			return path == own || strings.HasPrefix(path, own+".") || strings.HasPrefix(path, own+"[")
		})
	})
	comparison.Extra = slices.DeleteFunc(comparison.Extra, func(ref object.Ref) bool { return slices.Contains(covered, ref.String()) })
	return comparison
}

func describe(comparison baseline.Comparison) (left []string) {
	var objects []object.Ref
	paths := map[object.Ref][]string{}
	for _, d := range comparison.Differences {
		if paths[d.Object] == nil {
			objects = append(objects, d.Object)
		}
		if path := cmp.Or(d.File, d.Path); !slices.Contains(paths[d.Object], path) {
			paths[d.Object] = append(paths[d.Object], path)
		}
	}
	for _, ref := range objects {
		left = append(left, fmt.Sprintf("what differs in %s at %s", ref, strings.ReplaceAll(strings.Join(paths[ref], ", "), "spec.template.spec.", "")))
	}
	for _, ref := range comparison.Extra {
		left = append(left, ref.String()+", which the baseline lacks")
	}
	for _, ref := range comparison.Missing {
		left = append(left, "that "+ref.String()+" is missing")
	}
	return left
}
