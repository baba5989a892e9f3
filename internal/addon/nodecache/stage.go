package nodecache

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/planner/schedule"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
)

// change is a draft with all settings written, from which Stage works out the steps and the advice.
type change struct {
	*draft
	addon.Intent
	stage plan.Stage
	// oldFile and newFile are the ConfigMap with the Corefile, before and after.
	oldFile, newFile *corev1.ConfigMap
}

// Stage implements addon.Draft.
func (d *draft) Stage(intent addon.Intent) (plan.Stage, error) {
	c := &change{draft: d, Intent: intent, stage: plan.Stage{Addon: Name, Version: installation(d.cluster).Version, Location: d.Location()}}
	c.listNative()
	if d.obstacle != "" {
		return c.stage, nil
	}
	text, err := d.editor.Text()
	if err != nil {
		return c.stage, err
	}
	c.oldFile = d.cluster.ConfigMap(d.source.ConfigMap)
	c.newFile = c.oldFile.DeepCopy()
	c.newFile.Data[d.source.Key] = text
	if text == d.text() && !c.hasStalePods() {
		return c.stage, nil
	}
	c.addSteps()
	return c.stage, c.advise(text)
}

// stampOf stands for the held settings in a pod's annotation. It leaves out the rest of the file, which the process
// reloads by itself when others edit it.
func stampOf(holds []setting.Hold) string {
	var text strings.Builder
	for _, hold := range holds {
		fmt.Fprintln(&text, hold.Name, string(hold.Applied))
	}
	return workload.Hash(text.String())
}

// startedWith returns a test of whether a pod has had the held settings from its start.
func (d *draft) startedWith(holds []setting.Hold) func(*corev1.Pod) bool {
	stamp := stampOf(holds)
	written, dated := d.cluster.LastWritten([]string{d.source.ConfigMap})
	return func(pod *corev1.Pod) bool {
		return strings.HasPrefix(pod.Annotations[workload.HashAnnotation], stamp) || dated && pod.CreationTimestamp.After(written)
	}
}

func (c *change) hasStalePods() bool {
	runs := c.startedWith(c.Holds)
	return len(c.Holds) > 0 && slices.ContainsFunc(c.cluster.PodsOf(c.set.Spec.Selector), func(pod *corev1.Pod) bool {
		node := c.cluster.Node(object.NodeOf(pod))
		return !runs(pod) && node != nil && object.NodeAlive(node)
	})
}

// stamped returns a template that differs from the live one, so that every pod is replaced.
func (c *change) stamped() workload.Template {
	final := c.template.Copy()
	delete(final.Annotations, workload.HashAnnotation)
	if len(c.Holds) > 0 {
		metav1.SetMetaDataAnnotation(&final.ObjectMeta, workload.HashAnnotation, stampOf(c.Holds))
	}
	if final.Equal(c.template) {
		metav1.SetMetaDataAnnotation(&final.ObjectMeta, workload.HashAnnotation, fmt.Sprint(stampOf(c.Holds), "-", c.set.Generation))
	}
	return final
}

func (c *change) addSteps() {
	nodes, edit := schedule.Survey(addon.Addon{Name: Name}, c.cluster, c.set, c.template), step.Between(c.oldFile, c.newFile)
	c.stage.Show(c.oldFile, c.newFile)
	if c.cluster.Empty() || c.cluster.Live && nodes.Canary == "" {
		c.stage.Commit.Add(edit...)
		if len(nodes.Down) > 0 {
			c.stage.Need(risk.Unproven, "no node that runs "+Title+" is up")
		}
		return
	}
	final := c.stamped()
	rollout := schedule.DaemonSet{
		Live: nodes, Canary: final.Copy(), Final: final, Files: edit,
		Roll: nodes.Roll(c.Intent, c.proof(c.Holds)), Undo: nodes.Roll(c.Intent, c.proof(nil)),
	}
	// Every running cache reloads the live ConfigMap, so that is edited only after the canary has passed with a copy.
	candidate := c.copyOfFile(object.CandidatePrefix)
	rollout.Canary.SwapConfigMap(c.oldFile.Name, candidate.Name)
	c.rehearse(nodes.Canary)
	c.stage.Checkpoint.Add(step.Between(nil, candidate)...)
	rollout.AddTo(&c.stage)
	c.stage.Cleanup.Add(step.Between(candidate, nil)...)
	c.stage.Show(c.set, nodes.With(final))
	schedule.CountRestarts(&c.stage, nodes.Count, true)
}

func (c *change) copyOfFile(namePrefix string) *corev1.ConfigMap {
	configMap := workload.NewConfigMap(namespace, namePrefix+workload.Hash(string(object.JSON(c.newFile.Data))), c.newFile.Data)
	configMap.BinaryData = c.newFile.BinaryData
	return configMap
}

// rehearse starts the new file in a pod with a network of its own. A stored file that no longer loads would otherwise
// take the canary's DNS down, and the undo could not bring it back.
func (c *change) rehearse(node string) {
	file, template := c.copyOfFile("kubetend-rehearsal-"+Name+"-"), c.template.Copy()
	template.SwapConfigMap(c.oldFile.Name, file.Name)
	// Probes that name the cache's address would reach the node's own cache.
	template.Container().LivenessProbe, template.Container().ReadinessProbe, template.Container().StartupProbe = nil, nil, nil
	pod := template.RehearsalPod(namespace, Name)
	pod.Spec.NodeName = node
	c.stage.Rehearse.Add(&step.Rehearse{Pod: pod, ConfigMaps: []*corev1.ConfigMap{file}, Proof: c.proof(c.Holds), Timeout: c.Timeout()})
}

func (c *change) proof(holds []setting.Hold) step.Proof {
	var expect expectation
	for _, hold := range holds {
		if config.ParseName(inFile(hold.Name)).Kind == config.KindServer && hold.Applied != nil {
			expect.Zones = append(expect.Zones, zoneOf(hold.Name))
		}
	}
	return step.Proof{Addon: Name, Container: c.template.ContainerName, Expect: object.JSON(expect)}
}
