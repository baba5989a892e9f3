package coredns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
)

// kubeadmChecks are the preflight checks of kubeadm upgrade that read CoreDNS.
const kubeadmChecks = "CoreDNSUnsupportedPlugins,CoreDNSMigration"

// outlook implements addon.Addon's Upgrade.
func outlook(c addon.Cluster, minor int) (o addon.Outlook) {
	d, err := open(c)
	switch {
	case d.layout.shape == absent && c.Live && c.Distribution.Kubeadm(c.Snapshot) != nil:
		o.Risks = []addon.Risk{{
			ID: "upgrade-fails", Verdict: addon.Unsafe, Subject: kubeadmUpgrade + " will fail", Evidence: "it finds no CoreDNS to check",
			Fix: "give it --ignore-preflight-errors=" + kubeadmChecks,
		}}
	case err != nil || d.layout.shape == absent && !c.Live:
		o.Risks = []addon.Risk{{ID: "config-unreadable", Verdict: addon.SafetyUnknown, Subject: "The Corefile", Evidence: "it cannot be read"}}
	case d.layout.shape == corefile:
		o.Risks = slices.Concat(d.failingUpgradeTo(minor), d.whatGoes(minor))
		if d.owner.Route != plan.Native {
			o.ErasedBy, o.ObjectsErasedBy = d.erasedBy, d.erasedBy(setting.Declared{Name: "workload.priorityClassName"})
		}
	}
	return o
}

func (d *draft) erasedBy(edit setting.Declared) string {
	c := &change{draft: d, Intent: addon.Intent{Holds: []setting.Hold{{Name: edit.Name, Applied: edit.Value}}}}
	return c.lifetimeOfEdits().EndedBy
}

// failingUpgradeTo follows kubeadm's preflight through each minor version up to target.
func (d *draft) failingUpgradeTo(target int) []addon.Risk {
	kubeadm := d.kubeadm()
	if kubeadm == nil {
		return nil
	}
	installed := d.installed()
	for minor := min(cmp.Or(d.kubernetesMinor(kubeadm), target)+1, target); minor <= target; minor++ {
		next, known := bundledWith(minor)
		if !known {
			break
		}
		if why := preflight(d.text(d.layout.source), installed, next); why != "" {
			return []addon.Risk{{
				ID: "upgrade-fails", Verdict: addon.Unsafe, Subject: fmt.Sprintf("%s to 1.%d will fail", kubeadmUpgrade, minor), Evidence: strings.TrimPrefix(why, "since "),
				Fix: "take that out for the upgrade, or give it --ignore-preflight-errors=" + kubeadmChecks,
			}}
		}
		installed = next
	}
	return nil
}

// whatGoes checks the Corefile against the CoreDNS that kubeadm has for a Kubernetes version. Other distributions are
// close to that.
func (d *draft) whatGoes(minor int) (risks []addon.Risk) {
	next, known := bundledWith(minor)
	if !known {
		next = newestCoreDNS()
	}
	later := d.layout.template.Copy()
	later.Container().Image = strings.TrimSuffix(later.Container().Image, workload.Tag(later.Container().Image)) + "v" + next
	now := d.issuesOf(d.before, d.layout.template)
	for _, issue := range d.issuesOf(d.before, later) {
		if issue.Fatal && issue.ID != "rbac-missing" && !slices.ContainsFunc(now, func(old config.CorefileIssue) bool {
			return old.Fatal && old.ID == issue.ID && old.Subject == issue.Subject
		}) {
			risks = append(risks, addon.Risk{
				ID: issue.ID, Verdict: addon.Unsafe, Subject: "The Corefile under CoreDNS " + next, Evidence: issue.Message,
				Fix: "kubetend apply --set coreDNS.version=v" + next + " migrates it, or " + issue.Fix,
			})
		}
	}
	return risks
}
