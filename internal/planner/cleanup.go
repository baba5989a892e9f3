package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// cleansUp reports whether the plan is to remove what the add-on leaves on the nodes.
func (c *Change) cleansUp() bool {
	return c.planner.cleanUp && c.Addon.Workload != nil && c.Addon.Workload.Removal.CleanUp != nil && !c.Cluster.Empty()
}

// cleanUp adds the step that removes an add-on's rules from the nodes. objects are the add-on's: those that the plan
// deletes, or that an earlier one did.
func (c *Change) cleanUp(objects []*unstructured.Unstructured) {
	name, removal := c.Addon.Name, c.Addon.Workload.Removal
	i := slices.IndexFunc(objects, object.IsWorkload)
	if i < 0 {
		c.Stage.Refuse("--cleanup runs %s's own image, which is not known, since kubetend did not remove it; reboot the nodes instead", name)
		return
	}
	template := object.Field[*corev1.PodTemplateSpec](objects[i], "spec", "template")
	clean := &step.CleanNodes{Rules: removal.CleanUp(template), Timeout: metav1.Duration{Duration: c.planner.timeout()}}
	var down []string
	for _, node := range (workload.Template{PodTemplateSpec: template}).Fits(c.Cluster.Nodes) {
		if takesProbes(c.Cluster.Node(node)) {
			clean.Nodes = append(clean.Nodes, node)
		} else {
			down = append(down, node)
		}
	}
	if len(down) > 0 {
		c.Stage.Warnings = append(c.Stage.Warnings, "these nodes are not ready, and keep their rules until they reboot: "+wording.Some(down))
	}
	if len(clean.Nodes) == 0 {
		return
	}
	if removal.Replacement(c.Cluster, objects) == "" {
		c.Stage.Need(risk.Outage, "--cleanup removes the rules through which clients reach every Service, and no replacement for "+name+" is seen")
	} else {
		clean.Replaced = name
	}
	c.Stage.Note("a pod on each of %s removes its rules; that also removes any other program's IPVS services", wording.Plural(len(clean.Nodes), "node"))
	c.Stage.Cleanup.Add(clean)
}
