package monitoring

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/planner/schedule"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// stageProxy adds the steps that start, change or remove the proxy.
func (d *draft) stageProxy(stage *plan.Stage, intent addon.Intent) {
	_, held := setting.Find(intent.Holds, proxySetting)
	_, wasHeld := setting.Find(d.cluster.Holds[name], proxySetting)
	switch {
	case d.proxy == nil && !held:
		d.vacate(stage, intent)
		stage.Show(d.liveSet, nil)
		if d.liveSet != nil && object.EditedByOthers(d.liveSet) {
			stage.Warn("what others have edited in DaemonSet %s goes with it; kubetend plan shows the whole object", names.Proxy)
		}
		for _, obj := range slices.Backward(rights()) {
			if live := object.Find(d.cluster.OwnObjects, object.RefOf(obj)); live != nil && object.OnlyOwn(live) {
				stage.Change(&stage.Cleanup, live, nil)
			} else if live != nil && d.liveSet != nil {
				stage.Note("%s stays, as someone else has edited it", object.RefOf(obj))
			}
		}
	case d.proxy != nil && !held && wasHeld:
		stage.Warn("someone has changed the proxy's image or ports, so it keeps running; to remove it, run kubectl -n %s delete daemonset %s", namespace, names.Proxy)
	case d.proxy != nil && held:
		d.stageRights(stage)
		d.stageDaemonSet(stage, intent)
	}
}

func (d *draft) stageRights(stage *plan.Stage) {
	for _, want := range rights() {
		live := object.Find(d.cluster.OwnObjects, object.RefOf(want))
		switch {
		case live == nil && !d.cluster.Live && d.liveSet != nil: // the dump does not show it
		case live == nil:
			stage.Change(&stage.Prepare, live, want)
		case !object.IsOwn(live):
			stage.Refuse("%s exists, and is not kubetend's; rename or remove it first", object.RefOf(want))
		default:
			stage.Change(&stage.Prepare, live, withRights(live, want))
		}
	}
}

// withRights returns live with any rule or subject of want that it has lost. What others have added stays.
func withRights(live, want *unstructured.Unstructured) *unstructured.Unstructured {
	mended := live.DeepCopy()
	for _, list := range []string{"rules", "subjects"} {
		have := object.Field[[]json.RawMessage](live, list)
		for _, item := range object.Field[[]json.RawMessage](want, list) {
			if !slices.ContainsFunc(have, func(other json.RawMessage) bool { return object.Equal(item, other) }) {
				have = append(have, item)
				_ = object.Put(mended, object.Path{list}, object.JSON(have)) // a path of keys always takes a value
			}
		}
	}
	return mended
}

// daemonSetFor returns the DaemonSet that runs p. One that is on the right nodes keeps its way of selecting them, since
// it may have been made while there was no kube-proxy to copy that from.
func (d *draft) daemonSetFor(p proxy) *appsv1.DaemonSet {
	_, at := d.nodeMetrics()
	set := p.shape(cmp.Or(d.liveSet, newDaemonSet()), at)
	if d.liveSet != nil && slices.Equal(templateOf(set).Fits(d.cluster.Nodes), templateOf(d.liveSet).Fits(d.cluster.Nodes)) {
		pod, live := &set.Spec.Template.Spec, d.liveSet.Spec.Template.Spec
		pod.NodeSelector, pod.Affinity = live.NodeSelector, live.Affinity
	}
	return set
}

func (d *draft) stageDaemonSet(stage *plan.Stage, intent addon.Intent) {
	behind, at := d.nodeMetrics()
	if at.Open() {
		stage.Warn("%s's own port %d stays open without authentication, so the proxy listens on %d; to close it, declare kubeProxy.config.metricsBindAddress: 127.0.0.1:%[2]d",
			behind.Name, at.Port, d.proxy.Port)
	}
	final := d.daemonSetFor(*d.proxy)
	if d.liveSet != nil && slices.ContainsFunc(d.cluster.PodsOf(podSelector()), d.hasLostItsAccount) {
		stage.Note("the proxy's pods have the token of a deleted ServiceAccount, and are replaced")
		templateOf(final).Stamp(fmt.Sprint(d.liveSet.Generation), true)
	}
	daemons := d.survey(final)
	stage.Show(d.liveSet, final)
	if len(step.Between(d.liveSet, final)) == 0 {
		if stage.HasSteps() && d.cluster.Live && daemons.Canary != "" {
			stage.Roll.Add(d.proofOfLive(intent)) // of the rights that are given back
		} else if len(daemons.Broken) > 0 {
			stage.Warn("the proxy does not serve on %s; kubetend verify says why", wording.Some(daemons.Broken))
		}
		return
	}
	d.refuseTakenPort(stage)
	// A kube-proxy that opens the proxy's present port needs it to be free first.
	isNew := d.liveSet == nil || at.Open() && at.Port == proxyOf(&d.liveSet.Spec.Template.Spec).Port
	if isNew {
		d.vacate(stage, intent)
	}
	switch {
	case d.cluster.Live && daemons.Canary == "":
		d.stageWithoutNodes(stage, daemons, isNew)
		return
	case isNew:
		d.start(stage, daemons, daemons.Roll(intent, proofOf(*d.proxy)))
	default:
		live, template := d.survey(d.liveSet), templateOf(final)
		schedule.DaemonSet{Live: live, Canary: template, Final: template, Roll: daemons.Roll(intent, proofOf(*d.proxy)), Undo: d.proofOfLive(intent)}.AddTo(stage)
	}
	schedule.CountRestarts(stage, daemons.Count, false)
	stage.Lasts = &plan.Lifetime{Survives: "upgrades, since it changes none of the distribution's objects"}
}

func (d *draft) stageWithoutNodes(stage *plan.Stage, daemons workload.DaemonSet, isNew bool) {
	if isNew {
		stage.Commit.Add(&step.Create{Object: object.Manifest(daemons.Set)})
	} else {
		stage.Commit.Add(step.Between(d.liveSet, daemons.Set)...)
	}
	if d.cluster.Empty() {
		stage.Commit.Add(&step.Roll{Workload: object.RefOf(daemons.Set), Proof: proofOf(*d.proxy), Unprovable: "the proxy of the metrics: the cluster has no nodes"})
		stage.Note(addon.NoNodes)
	} else {
		stage.Need(risk.Unproven, "no node that would run the proxy is up")
	}
}

func templateOf(set *appsv1.DaemonSet) workload.Template {
	return workload.Template{PodTemplateSpec: &set.Spec.Template, ContainerName: container}
}

func (d *draft) survey(set *appsv1.DaemonSet) workload.DaemonSet {
	pods, faults := d.podsByNode(), d.faults()
	return workload.Survey(d.cluster, set, templateOf(set), func(node string) (hasPod, broken bool) {
		pod := pods[node]
		return pod != nil, pod != nil && (!object.PodReady(pod) || faults[pod.Name].Fault != "" && !faults[pod.Name].Unreachable)
	})
}

func (d *draft) podsByNode() map[string]*corev1.Pod {
	pods := map[string]*corev1.Pod{}
	for _, pod := range d.cluster.PodsOf(podSelector()) {
		pods[object.NodeOf(pod)] = pod
	}
	return pods
}

func (d *draft) proofOfLive(intent addon.Intent) *step.Roll {
	return d.survey(d.liveSet).Roll(intent, proofOf(proxyOf(&d.liveSet.Spec.Template.Spec)))
}

func awaitPodsGone(onUndo bool) *step.AwaitPodsGone {
	return &step.AwaitPodsGone{
		Namespace: namespace, Selector: podSelector(), NamePrefix: names.Proxy + "-", ServesNoClients: true, OnUndo: onUndo,
	}
}

// vacate removes the DaemonSet, and with it its hold on the nodes' port, before any other add-on changes.
func (d *draft) vacate(stage *plan.Stage, intent addon.Intent) {
	if d.liveSet == nil {
		return
	}
	if back := d.proofOfLive(intent); back.Canary != "" {
		stage.Vacate.Add((*step.Checkpoint)(back))
	}
	stage.Vacate.Add(&step.Delete{Object: object.Manifest(d.liveSet)}, awaitPodsGone(false))
}

// start creates the DaemonSet for the canary alone, and then lets it onto the other nodes.
func (d *draft) start(stage *plan.Stage, daemons workload.DaemonSet, roll *step.Roll) {
	final := daemons.Set
	held := final.DeepCopy()
	held.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	pinned := held.DeepCopy()
	pinned.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{{
			Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{daemons.Canary},
		}}}},
	}}}
	// No node has a pod to lose, so all that are left are proven at once.
	roll.AtOnce, roll.Broken = daemons.Count, nil
	first := *roll
	first.CanaryOnly = true
	stage.Canary.Add(awaitPodsGone(true), &step.Create{Object: object.Manifest(pinned)}, &first)
	stage.Commit.Add(step.Between(pinned, held)...)
	stage.Roll.Add(roll)
	stage.Finish.Add(step.Between(held, final)...)
	stage.Finish.Add(new(step.PruneHistory(roll.Workload)))
}

// refuseTakenPort looks for a pod that has asked for the port, beside which the scheduler would place no other.
func (d *draft) refuseTakenPort(stage *plan.Stage) {
	for _, pod := range d.cluster.Pods {
		for _, c := range pod.Spec.Containers {
			taken := slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool {
				return int(port.HostPort) == d.proxy.Port && port.Protocol != corev1.ProtocolUDP
			})
			if taken && pod.Labels[names.Label] != names.Proxy && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded {
				stage.Refuse("pod %s has asked for port %d of %s; %s", pod.Name, d.proxy.Port, object.NodeOf(pod), pickAnotherPort)
				return
			}
		}
	}
}

const pickAnotherPort = "give the proxy another in monitoring.proxyPort"
