package kubeproxy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// inspection builds the report for one draft.
type inspection struct {
	*draft
	addon.Report
}

func inspectAddon(c addon.Cluster, targetMinor int) (addon.Report, bool) {
	pools := poolsOf(c)
	all := inspect(pools[0], targetMinor)
	locations := []string{all.Location}
	for _, pool := range pools[1:] {
		report := inspect(pool, targetMinor)
		locations, all.Objects = appendNew(locations, report.Location), appendNew(all.Objects, report.Objects...)
		for _, finding := range report.Findings {
			if !slices.ContainsFunc(all.Findings, func(f addon.Finding) bool { return f.Message == finding.Message }) {
				all.Findings = append(all.Findings, finding)
			}
		}
	}
	all.Location = strings.Join(locations, "; ")
	return all, true
}

func inspect(c addon.Cluster, targetMinor int) addon.Report {
	d, err := open(c)
	s := d.layout
	in := &inspection{d, addon.Report{Name: Name, Version: s.version, Shape: string(s.shape), Location: s.location(), Route: d.route}}
	if s.shape == absent && !c.Live {
		in.Location, in.Report.Route = "not in the dump", ""
	}
	in.Objects = operatedObjects(c)
	life := c.Distribution.ProxyLifetime()
	if s.set != nil {
		in.Objects = append(in.Objects, addon.Owned{Ref: object.RefOf(s.set), Owner: c.Distribution.OwnerOf(c.Snapshot, s.set, cmp.Or(life.WorkloadEndedBy, life.EndedBy))})
	}
	if s.configMap != nil {
		in.Objects = append(in.Objects, addon.Owned{Ref: object.RefOf(s.configMap), Owner: c.Distribution.OwnerOf(c.Snapshot, s.configMap, life.EndedBy)})
	}
	if s.shape == staticPod {
		owner := d.owner
		owner.Evidence, owner.Reverts = "a static pod", "at once: the kubelet runs its own file, whatever the API says"
		in.Objects = append(in.Objects, addon.Owned{Ref: object.RefOf(s.pods[0]), Owner: owner})
	}
	switch {
	case err != nil && s.configMap == nil && !c.Live:
		in.Find("dump-incomplete", addon.Info, "the dump lacks ConfigMap "+s.source.ConfigMap+", so the file is not checked",
			"add the output of: kubectl -n "+namespace+" get cm "+s.source.ConfigMap+" -o yaml")
	case err != nil:
		in.Find("config-unreadable", addon.Error, err.Error(), "kubectl -n "+namespace+" edit cm "+s.source.ConfigMap)
	}
	for _, other := range s.others {
		in.Find("other-proxy", addon.Info, other, "kubetend does not change it; configure it where it is installed")
	}
	if d.template.PodTemplateSpec != nil && s.shape != dormant {
		in.findFaults(targetMinor)
		in.findSkew(targetMinor)
	}
	in.findMetrics()
	in.findLostService()
	in.findInProcesses()
	in.findStaleOverlay()
	return in.Report
}

func (in *inspection) findFaults(targetMinor int) {
	if line, err := lineOf(withoutOverlay(in.template)); err == nil {
		if config, readsFile := line.Get("config"); readsFile && config.Value != "" {
			for _, f := range line.Flags() {
				if schema.IgnoredBesideConfig(f.Name) {
					in.Find("flag-ignored", addon.Warning, "--"+f.Name+" has no effect beside --config", "set its field under kubeProxy.config, and remove the flag")
				}
			}
		}
	}
	for _, violation := range violationsOf(in.before, in.template, in.minor()) {
		in.Find(string(violation.Kind), severityOf(violation), violation.Message, violation.Fix)
	}
	if targetMinor == 0 {
		return
	}
	for _, violation := range in.newViolations(targetMinor) {
		in.Find(string(violation.Kind), severityOf(violation), fmt.Sprintf("at 1.%d: %s", targetMinor, violation.Message), violation.Fix)
	}
	if in.before.mode() == ipvsMode && targetMinor >= ipvsDeprecated {
		in.Find("mode-deprecated", addon.Warning, fmt.Sprintf("at 1.%d: ipvs mode is deprecated", targetMinor), "move to mode: nftables")
	}
}

func severityOf(violation schema.Violation) addon.Severity {
	if violation.Fatal {
		return addon.Error
	}
	return addon.Warning
}

func (in *inspection) findSkew(targetMinor int) {
	own := in.minor()
	if own == 0 {
		in.Find("version-unknown", addon.Info, "the image's tag names no version, so checks by version are skipped", "give the image a tag such as v1.34.3 beside its digest")
		return
	}
	allowed := allowedSkew(own)
	const fix = "bring kube-proxy's image to the control plane's version"
	if server := minorOf(in.cluster.Version); server != 0 && (own > server || server-own > allowed) {
		in.Find("version-skew", addon.Warning, fmt.Sprintf("kube-proxy 1.%d is not supported with API server 1.%d: it may be up to %d minors older, never newer", own, server, allowed), fix)
	}
	if targetMinor-own > allowed {
		in.Find("version-skew", addon.Warning, fmt.Sprintf("at 1.%d: kube-proxy 1.%d is more than %d minors behind", targetMinor, own, allowed), "upgrade kube-proxy along the way")
	}
	if far := farKubelets(in.cluster, own); len(far) > 0 {
		in.Find("version-skew", addon.Warning, fmt.Sprintf("kube-proxy 1.%d is more than %d minors from the kubelet on %s", own, allowed, wording.Some(far)), "upgrade whichever is older")
	}
}

// findLostService finds the nodes whose rules no longer follow Services, or may cease to.
func (in *inspection) findLostService() {
	in.findMissing()
	in.findOtherServer()
	if addon.AllUnreachable(in.cluster.Readings[Name]) != "" {
		return
	}
	for _, fault := range addon.Faults(in.cluster, Name, in.layout.pods, in.layout.template.ContainerName) {
		fix := "look at the node and at: kubectl -n " + namespace + " logs " + fault.Pods[0]
		if isDenial(fault.Evidence) {
			fix = "bind ClusterRole system:node-proxier to kube-proxy's account again"
		}
		in.Add(fault.Finding(addon.LayerRules, "kube-proxy on "+cmp.Or(wording.Some(fault.Nodes), "a node that is gone"), fix))
	}
}

func (in *inspection) findInProcesses() {
	if why := addon.AllUnreachable(in.cluster.Readings[Name]); why != "" {
		in.Find("unprovable", addon.Info, "kube-proxy cannot be asked what it runs: "+why, "proof needs the right to create pods/portforward, and kubelets that the API server reaches")
		return
	}
	var stale []string
	differences := in.before.comparer(in.cluster.Snapshot)
	fields := map[string]bool{}
	for _, reading := range in.cluster.Readings[Name] {
		if reading.Values == nil || !in.beforeKnown {
			continue
		}
		paths := differences(reading)
		for _, path := range paths {
			fields[path] = true
		}
		if len(paths) > 0 {
			stale = append(stale, reading.Node)
		}
	}
	if len(stale) > 0 {
		in.Find("pods-stale", addon.Warning,
			fmt.Sprintf("the pods on %s are older than their configuration, and run other values for %s", wording.Some(stale), wording.Some(slices.Sorted(maps.Keys(fields)))),
			"kubetend verify shows them; declare the values you want and apply")
	}
}

func (in *inspection) findStaleOverlay() {
	holds := in.cluster.Holds[Name]
	if in.layout.overlay == nil || len(holds) == 0 {
		return
	}
	if fresh, err := in.deriveOverlay(holds); err == nil && (fresh == nil || fresh.Name != in.layout.overlay.Name) {
		in.Find("overlay-stale", addon.Warning, "the owner's file has changed since the overlay was derived from it", "kubetend apply")
	}
}
