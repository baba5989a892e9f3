package coredns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coredns/corefile-migration/migration"

	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

const kubeadmUpgrade = "kubeadm upgrade"

// lifetime says how long the settings in force after the change last.
func (c *change) lifetime() *plan.Lifetime {
	lifetime := c.lifetimeOfEdits()
	if kubeadm := c.kubeadm(); kubeadm != nil && lifetime != nil {
		if upgrade, why := failingUpgrade(c.text(c.layout.source), c.installed(), c.kubernetesMinor(kubeadm)); why != "" {
			return &plan.Lifetime{Fails: upgrade, Summary: upgrade + " will fail, " + why}
		}
	}
	return lifetime
}

// lifetimeOfEdits is lifetime, where every upgrade goes through.
func (c *change) lifetimeOfEdits() *plan.Lifetime {
	edit := distro.Edit{Image: c.changed(workload.Image), Owners: []distro.Owner{c.owner, c.fileOwner}}
	if len(c.Holds) == 0 && !edit.Image {
		return nil
	}
	life, kubeadm := c.cluster.Distribution.DNSLifetime(), c.cluster.Distribution.Kubeadm(c.cluster.Snapshot)
	if kubeadm != nil && kubeadm.DNS.Disabled {
		life.WorkloadEndedBy = ""
	}
	direct, hooked := false, 0
	for _, hold := range c.Holds {
		switch route := c.Route(setting.Declared{Name: hold.Name, Value: hold.Applied}); {
		// Whatever rewrites the Deployment also drops the volume of an imported file.
		case route == plan.Hook && life.WorkloadEndedBy != "" && inFile(hold.Name):
			edit.Workload = true
		case route == plan.Hook:
			hooked, edit.Other = hooked+1, true
		case hold.Name == workload.Image:
			edit.Image = true
		// kubeadm keeps the replicas, and knows nothing of a budget.
		case workload.Is(hold.Name) && hold.Name != workload.Replicas && hold.Name != workload.DisruptionBudget:
			edit.Workload = true
		default:
			direct, edit.Other = direct || inFile(hold.Name), true
		}
	}
	if kubeadm != nil && edit.Image && setting.ByName(c.Holds)[workload.Image].Name == "" && kubeadm.DNS.ImageTag == workload.Tag(c.template.Container().Image) {
		edit.Image = false
	}
	if hooked > 0 && hooked == len(c.Holds) && !edit.Image {
		return &plan.Lifetime{Survives: "the owner re-applying its own files"}
	}
	lifetime := c.cluster.Distribution.Lifetime(life, edit)
	if c.kubeadm() != nil {
		lifetime = c.underKubeadm(kubeadm, lifetime, direct)
	}
	switch {
	case lifetime.EndedBy == "":
	case direct && lifetime.EndedBy == life.EndedBy && c.cluster.Distribution.Name != distro.Unknown:
		lifetime.MakeItLast = new(c.hint(c.text(c.layout.source)))
	default:
		lifetime.MakeItLast = &plan.Hint{Where: "apply again afterwards"}
	}
	return lifetime
}

// kubeadm returns kubeadm's configuration, if kubeadm upgrade reads this Corefile.
func (d *draft) kubeadm() *distro.KubeadmConfig {
	if d.layout.source != (workload.Source{ConfigMap: Name, Key: "Corefile"}) {
		return nil
	}
	return d.cluster.Distribution.Kubeadm(d.cluster.Snapshot)
}

// installed returns the version as kubeadm reads it.
func (d *draft) installed() string {
	return strings.TrimPrefix(workload.Tag(d.template.Spec.Containers[0].Image), "v")
}

// kubernetesMinor returns the cluster's minor version, or 0.
func (d *draft) kubernetesMinor(kubeadm *distro.KubeadmConfig) int {
	kubernetes := workload.ParseVersion(kubeadm.KubernetesVersion)
	if servers := workload.APIServers(d.cluster); len(servers) > 0 {
		kubernetes = servers[0]
	}
	if kubernetes == nil {
		return 0
	}
	return int(kubernetes.Minor())
}

// underKubeadm predicts what kubeadm upgrade does with this Corefile and image, using the same migration library as
// kubeadm.
func (c *change) underKubeadm(kubeadm *distro.KubeadmConfig, usual *plan.Lifetime, inCorefile bool) *plan.Lifetime {
	switch {
	case inCorefile && !kubeadm.DNS.Disabled && migration.Default("", c.text(c.layout.source)):
		return &plan.Lifetime{EndedBy: kubeadmUpgrade, Summary: kubeadmUpgrade + " reverts it, since it takes this Corefile for an unchanged default"}
	case c.kubernetesMinor(kubeadm) == 0 && c.changed(workload.Image):
		return &plan.Lifetime{EndedBy: kubeadmUpgrade, Summary: kubeadmUpgrade + " reverts the image, or fails if its own CoreDNS is older"}
	}
	return usual
}

// failingUpgrade names the first upgrade from Kubernetes 1.minor whose preflight fails, and why. minor is 0 if it is not known.
func failingUpgrade(corefile, installed string, minor int) (upgrade, why string) {
	patch, known := bundledWith(minor)
	if !known {
		return kubeadmUpgrade, preflight(corefile, installed, newestCoreDNS())
	}
	within := preflight(corefile, installed, patch)
	// kubeadm's preflight checks plugins only when the upgrade changes the CoreDNS version, so skip the minors that
	// bundle the installed one.
	for next := minor + 1; ; next++ {
		target, known := bundledWith(next)
		if known && target == installed && within == "" {
			continue
		}
		if !known {
			target = newestCoreDNS()
		}
		switch later := preflight(corefile, installed, target); {
		case within != "" && later != "":
			return kubeadmUpgrade, within
		case within != "":
			return fmt.Sprintf("%s within 1.%d", kubeadmUpgrade, minor), within
		default:
			return fmt.Sprintf("%s to 1.%d", kubeadmUpgrade, next), later
		}
	}
}

// bundledWith is the CoreDNS of the last patch release of a Kubernetes minor.
func bundledWith(minor int) (version string, known bool) {
	version, err := kubeadmVersion(fmt.Sprintf("1.%d.99", minor))
	return strings.TrimPrefix(version, "v"), err == nil
}

func newestCoreDNS() string {
	versions := migration.ValidVersions()
	return versions[len(versions)-1]
}

// preflight says why kubeadm's CoreDNS checks stop an upgrade between two versions of CoreDNS, or "".
func preflight(corefile, from, to string) string {
	notices, err := migration.Unsupported(from, to, corefile)
	if err != nil {
		return fmt.Sprintf("since it cannot migrate from CoreDNS %s to its own", cmp.Or(from, "without a tag"))
	}
	var unknown []string
	for _, notice := range notices {
		if name := strings.TrimSpace(notice.Plugin + " " + notice.Option); !slices.Contains(unknown, name) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return ""
	}
	return "since it does not know " + wording.Some(unknown) + " in the Corefile, unless it gets --ignore-preflight-errors=CoreDNSUnsupportedPlugins"
}
