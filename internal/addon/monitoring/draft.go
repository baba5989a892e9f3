package monitoring

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
)

// draft is kubetend's own monitors and its proxy.
type draft struct {
	of      monitored
	cluster addon.Cluster
	// live and edited have the monitors, by the name of their setting.
	live, edited map[string]*unstructured.Unstructured
	// liveSet and proxy are nil where there is no proxy.
	liveSet         *appsv1.DaemonSet
	proxy           *proxy
	notes, warnings []string
}

func (of monitored) openDraft(c addon.Cluster) (addon.Draft, error) {
	d := &draft{of: of, cluster: c, live: map[string]*unstructured.Unstructured{}, liveSet: snapshot.Named(c.DaemonSets, names.Proxy)}
	for _, m := range c.Monitors {
		switch of, ours := strings.CutPrefix(m.GetName(), "kubetend-"); {
		case !ours || m.GetNamespace() != namespace:
		case m.GetKind() == "PodMonitor":
			d.live[podMonitorSetting(of)] = m
		case m.GetName() == names.Proxy:
			d.live[serviceMonitorSetting] = m
		}
	}
	d.edited = maps.Clone(d.live)
	if d.liveSet != nil {
		d.proxy = new(proxyOf(&d.liveSet.Spec.Template.Spec))
	}
	return d, nil
}

// Declare implements addon.Draft.
func (d *draft) Declare(spec v1alpha1.Spec) (declared []setting.Declared, err error) {
	if spec.Monitoring == nil {
		return nil, nil
	}
	p, err := d.declareProxy(spec)
	if p != nil {
		declared = append(declared, setting.Declared{Name: proxySetting, Value: object.JSON(p)})
	}
	if err != nil || !spec.Monitoring.PrometheusOperator {
		return declared, err
	}
	if d.cluster.NoMonitorAPI {
		return nil, &setting.Invalid{
			Path:    name + ".prometheusOperator",
			Message: "the cluster does not serve PodMonitors; install Prometheus Operator first, or use kubetend render prometheus for a plain Prometheus",
		}
	}
	for _, scraped := range d.of {
		if p != nil && scraped.Workload.NodeMetrics != nil {
			declared = append(declared, d.declareServiceMonitor(scraped, spec)...)
		} else {
			declared = append(declared, d.declarePodMonitor(scraped, spec)...)
		}
	}
	return declared, nil
}

func (d *draft) declarePodMonitor(scraped addon.Addon, spec v1alpha1.Spec) []setting.Declared {
	target, hasPods := scraped.Workload.Scrape(d.cluster, spec)
	if !hasPods {
		d.warnings = append(d.warnings, scraped.Name+" has no pods that a monitor could select")
		return nil
	}
	if target.Closed != "" {
		d.warnings = append(d.warnings, scraped.Name+"'s metrics are closed to Prometheus; "+target.Closed)
	}
	if other := d.otherMonitor(target); other != "" {
		d.notes = append(d.notes, other+" scrapes "+scraped.Name+" already")
		return nil
	}
	return []setting.Declared{{Name: podMonitorSetting(scraped.Name), Value: object.JSON(podMonitor{target.Port, spec.Monitoring.Labels})}}
}

func (d *draft) declareServiceMonitor(scraped addon.Addon, spec v1alpha1.Spec) []setting.Declared {
	if target, hasPods := scraped.Workload.Scrape(d.cluster, spec); hasPods && d.otherMonitor(target) != "" {
		d.warnings = append(d.warnings, d.otherMonitor(target)+" scrapes "+scraped.Name+"'s own pods, so its targets will be down or counted twice; turn that monitor off")
	}
	if other := d.otherMonitor(addon.ScrapeTarget{PodLabels: podLabels()}); other != "" {
		d.notes = append(d.notes, other+" scrapes the proxy already")
		return nil
	}
	return []setting.Declared{{Name: serviceMonitorSetting, Value: object.JSON(serviceMonitorFor(spec.Monitoring))}}
}

// otherMonitor names a monitor of someone else's that selects a target, or returns "".
func (d *draft) otherMonitor(target addon.ScrapeTarget) string {
	own := slices.Collect(maps.Values(d.live))
	for _, m := range d.cluster.Monitors {
		if !slices.Contains(own, m) && scrapes(m, target, d.cluster.Services) {
			return fmt.Sprintf("%s %s/%s", m.GetKind(), m.GetNamespace(), m.GetName())
		}
	}
	return ""
}

// Route implements addon.Draft.
func (*draft) Route(setting.Declared) plan.Route { return plan.Direct }

// Same implements setting.Store.
func (*draft) Same(_ string, a, b json.RawMessage) bool { return object.Equal(a, b) }

// Read implements setting.Store.
func (d *draft) Read(name string) (state setting.State, _ error) {
	switch {
	case name == serviceMonitorSetting:
		state.Value = d.readServiceMonitor()
	case name != proxySetting:
		state.Value = d.readPodMonitor(name)
	case d.proxy != nil:
		state.Value = object.JSON(d.proxy)
	}
	return state, nil
}

// Write implements setting.Store.
func (d *draft) Write(name string, state setting.State) error {
	switch {
	case name == proxySetting:
		return d.writeProxy(state.Value)
	case state.Value == nil && d.edited[name] != nil && object.EditedByOthers(d.edited[name]):
		return setting.ErrShared
	case state.Value == nil:
		delete(d.edited, name)
		return nil
	case name == serviceMonitorSetting:
		return d.writeServiceMonitor(state.Value)
	}
	return d.writePodMonitor(name, state.Value)
}

// putMonitor gives a setting's monitor its labels and its spec.
func (d *draft) putMonitor(setting, kind, name string, declared map[string]string, spec monitorSpec) error {
	obj := d.edited[setting].DeepCopy()
	if obj == nil {
		obj = &unstructured.Unstructured{}
		obj.SetAPIVersion(snapshot.MonitorAPIVersion)
		obj.SetKind(kind)
		obj.SetNamespace(namespace)
		obj.SetName(name)
	}
	labels := object.OwnLabels()
	maps.Copy(labels, declared)
	obj.SetLabels(labels)
	d.edited[setting] = obj
	return object.Put(obj, object.Path{"spec"}, object.JSON(spec))
}

func declaredLabels(monitor *unstructured.Unstructured) map[string]string {
	labels := monitor.GetLabels()
	if labels[object.ManagedBy] == object.Manager {
		delete(labels, object.ManagedBy)
	}
	return labels
}

// Stage implements addon.Draft.
func (d *draft) Stage(intent addon.Intent) (plan.Stage, error) {
	stage := plan.Stage{Addon: name, Location: "kubetend's own objects in " + namespace, Notes: d.notes, Warnings: d.warnings}
	d.stageProxy(&stage, intent)
	d.stageService(&stage, intent.Holds)
	for _, scraped := range d.of {
		stage.Change(&stage.Finish, d.live[podMonitorSetting(scraped.Name)], d.edited[podMonitorSetting(scraped.Name)])
	}
	stage.Change(&stage.Finish, d.live[serviceMonitorSetting], d.edited[serviceMonitorSetting])
	return stage, nil
}

// Verify implements addon.Draft. It does not check whether any Prometheus selects the monitors.
func (d *draft) Verify(declared []setting.Declared) (checks []addon.Check, err error) {
	for _, want := range declared {
		stored, _ := d.Read(want.Name) // it cannot fail
		check := addon.Check{
			Path: want.Name, IsDeclared: true, Declared: want.Value, Stored: stored.Value, Verdict: addon.VerdictOf(object.Equal(stored.Value, want.Value)),
		}
		if want.Name == proxySetting {
			d.checkProxy(&check, want)
		}
		checks = append(checks, check)
	}
	return checks, nil
}
