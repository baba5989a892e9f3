package planner

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/export/normalise"
	"github.com/kubetend/kubetend/internal/plan/saved"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// Parts returns what a review of the plan depends on: the cluster's version, the journal, the add-ons' objects and what
// the plan does. It leaves out nodes, pods and all that follows from them, such as the canary.
func (p *Proposal) Parts() []saved.Part {
	r := p.Revision
	cluster := fmt.Sprintf("Kubernetes %s on %s\n", p.Cluster.Version, p.Plan.Distribution)
	parts := []saved.Part{
		{Name: "the cluster's version", Content: cluster, Shown: cluster},
		{Name: "the journal", Content: string(object.JSON(r.Before.Declaration)) + fmt.Sprint(r.Before.Head), Shown: fmt.Sprintf("revision %d is in force\n", r.Before.Head)},
		{Name: "the declaration", Content: string(object.JSON(r.After.Declaration))},
	}
	for _, a := range p.Named {
		for _, obj := range objectsOf(p.Cluster.For(a), a) {
			name := object.RefOf(obj).String()
			if obj.GetLabels()[object.Temporary] != "" || slices.ContainsFunc(parts, func(part saved.Part) bool { return part.Name == name }) {
				continue
			}
			plain := normalise.Object(object.From(obj))
			// An autoscaler changes these. A declared count is part of what the plan does.
			unstructured.RemoveNestedField(plain.Object, "spec", "replicas")
			parts = append(parts, saved.Part{Name: name, Content: string(object.JSON(plain)), Shown: object.YAML(redact.Object(plain).Object)})
		}
	}
	for _, stage := range p.Plan.Stages {
		for _, obj := range stage.Objects {
			// A new object may be filled in from what no other part has, such as kubeadm's configuration.
			if obj.Action == "create" {
				parts = append(parts, saved.Part{Name: "the new " + obj.String(), Content: string(object.JSON(obj.Final)), Shown: object.YAML(obj.Final.Object)})
			}
		}
	}
	does := p.summary()
	return append(parts, saved.Part{Name: "the plan", Content: does, Shown: does})
}

func (p *Proposal) summary() string {
	var text strings.Builder
	for _, stage := range p.Plan.Stages {
		for _, s := range stage.Settings {
			fmt.Fprintf(&text, "%s: %s -> %s (%s route)\n", s.Path, setting.Show(s.Before), setting.Show(s.After), s.Route)
		}
		for _, obj := range stage.Objects {
			if obj.Kind != "DaemonSet" && obj.Kind != "Deployment" || obj.Action != "update" {
				fmt.Fprintf(&text, "%ss %s\n", obj.Action, obj.Ref)
			}
		}
		var needs []string
		for _, need := range stage.Needs {
			needs = append(needs, fmt.Sprintf("%s needs %s\n", stage.Addon, need.Flag))
		}
		slices.Sort(needs)
		text.WriteString(strings.Join(slices.Compact(needs), ""))
	}
	return text.String()
}

// Restarted names the add-ons whose pods the plan replaces.
func (p *Proposal) Restarted() (names []string) {
	for _, stage := range p.Plan.Stages {
		if stage.Restarts != nil {
			names = append(names, stage.Addon)
		}
	}
	return names
}
