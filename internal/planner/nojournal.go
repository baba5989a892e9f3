package planner

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// WithoutJournal explains why a plan that was made without the journal may be incomplete. Only the journal shows which
// settings were declared earlier and must now be restored. It returns "" if nothing suggests that kubetend has changed
// the add-ons before.
func (p *Proposal) WithoutJournal() string {
	remedy := "get the right to list Secrets in " + journal.Namespace
	if !p.Cluster.Live {
		remedy = "add to the dump the output of: kubectl -n " + journal.Namespace + " get secrets -o yaml"
	}
	for _, a := range p.addons.NamedIn(p.Revision.After.Declaration) {
		for _, obj := range objectsOf(p.Cluster.For(a), a) {
			if changedByKubetend(obj) {
				return fmt.Sprintf("kubetend has changed %s, and without its journal this plan cannot show settings that are no longer declared; %s", object.RefOf(obj), remedy)
			}
		}
	}
	return ""
}

// objectsOf returns the objects that an add-on's settings are written into.
func objectsOf(cluster addon.Cluster, a addon.Addon) (objects []object.Object) {
	pools := []addon.Cluster{cluster}
	if a.Workload != nil && a.Workload.Pools != nil {
		pools = a.Workload.Pools(cluster)
	}
	for _, pool := range pools {
		if parts := workload.PartsOf(pool, a); parts.Workload != nil {
			objects = append(append(objects, parts.Others...), parts.Workload)
		}
	}
	if a.Objects != nil {
		objects = append(objects, a.Objects(cluster)...)
	}
	return objects
}

func changedByKubetend(obj object.Object) bool {
	if configMap, ok := obj.(*corev1.ConfigMap); ok {
		for _, text := range configMap.Data {
			if strings.Contains(text, " by "+object.Manager) {
				return true
			}
		}
	}
	stamp := object.Get(object.From(obj), object.Path{"spec", "template", "metadata", "annotations", workload.HashAnnotation})
	return stamp != nil || object.IsOwn(obj) ||
		slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == object.Manager })
}
