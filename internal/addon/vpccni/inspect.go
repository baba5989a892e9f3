package vpccni

import (
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

func inspectAddon(c addon.Cluster, _ int) (addon.Report, bool) {
	d := open(c)
	if d.set == nil {
		return addon.Report{Name: Name, Shape: "absent", Location: "no DaemonSet runs it"}, c.Live && c.Distribution.IsEKS()
	}
	r := addon.Report{
		Name: Name, Version: d.version(), Shape: "env", Location: d.location(), Route: d.Route(setting.Declared{}),
		Objects: []addon.Owned{{Ref: object.RefOf(d.set), Owner: d.owner(mainEnv)}},
	}
	d.findFaults(&r)
	for _, hold := range c.Holds[Name] {
		if now, err := d.Read(hold.Name); err == nil && !object.Equal(now.Value, hold.Applied) {
			r.Find("vpc-cni-reset", addon.Error,
				fmt.Sprintf("%s is %s, not the %s that was applied; applying the CNI's manifest resets its variables", hold.Name, setting.Masked(hold.Name, now.Value), setting.Masked(hold.Name, hold.Applied)),
				"run kubetend apply")
		}
	}
	d.inspectCustomNetworking(&r)
	var unready []string
	for _, pod := range d.pods() {
		if pod.Status.Phase != "" && !object.PodReady(pod) {
			unready = append(unready, object.NodeOf(pod))
		}
	}
	if len(unready) > 0 {
		r.Find(addon.NotWorking, addon.Error, "the VPC CNI is not ready on "+wording.Some(unready),
			"check kube-proxy there first, since ipamd reaches the API server through a Service")
	}
	return r, true
}

func (d *draft) inspectCustomNetworking(r *addon.Report) {
	if len(d.configs) > 0 && !isOn(&d.before.Spec, schema.CustomNetworking) {
		r.Find("vpc-cni-eniconfigs-unused", addon.Warning, "there are ENIConfigs but custom networking is off, so pods take addresses from their node's subnet",
			"if an upgrade turned it off, declare vpcCNI.customNetworking")
	}
	allKnown := d.cluster.Live && !slices.Contains(d.cluster.Gaps, unreadableGap)
	if nodes := d.configs.nodesWithoutConfig(d.cluster.Snapshot, d.before); len(nodes) > 0 && allKnown {
		r.Find("vpc-cni-eniconfig-missing", addon.Error, "custom networking is on, but finds no ENIConfig for "+wording.Some(nodes),
			"declare a subnet for each zone under vpcCNI.customNetworking")
	}
}
