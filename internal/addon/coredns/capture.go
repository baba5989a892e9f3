package coredns

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
)

func capture(source addon.Source) (c addon.Captured) {
	d, err := open(source.Live)
	stock, stockErr := open(source.Stock)
	switch {
	case cmp.Or(err, stockErr) != nil:
		c.Leave("all of it: %v", cmp.Or(err, stockErr))
		return c
	case d.layout.shape != corefile:
		c.Leave("all of it: %s", d.layout.why)
		return c
	}
	inForce := cmp.Or(source.InForce.CoreDNS, &v1alpha1.CoreDNS{})
	want := d.captureFile(stock.text(stock.layout.source), *inForce, &c)
	want.Autoscale = inForce.Autoscale
	want.Workload = cmp.Or(d.template.Capture(stock.template, d.cluster.Holds[Name], source.OwnImage, &c), &v1alpha1.Workload{})
	d.withholdSecretVariables(want.Workload.Env, &c)
	d.captureScale(stock, &want, &c)
	if string(object.JSON(want.Workload)) == "{}" {
		want.Workload = nil
	}
	if string(object.JSON(want)) != "{}" {
		c.Spec.CoreDNS = &want
	}
	return c
}

// withholdSecretVariables drops the variables that the Corefile has where a secret stands. It puts a word in a
// variable's place, and sees whether that is masked.
func (d *draft) withholdSecretVariables(env map[string]string, c *addon.Captured) {
	const word = "kubetendword"
	for _, name := range slices.Sorted(maps.Keys(env)) {
		filled := strings.NewReplacer("{$"+name+"}", word, "{%"+name+"%}", word).Replace(d.text(d.layout.source))
		if strings.Count(redact.Corefile(filled), word) < strings.Count(filled, word) {
			delete(env, name)
			c.Leave("workload.env.%s, which holds a secret", name)
		}
	}
}

// captureFile takes the shortest form that rebuilds the Corefile from stock, and that changes nothing here.
func (d *draft) captureFile(stock string, inForce v1alpha1.CoreDNS, c *addon.Captured) v1alpha1.CoreDNS {
	live := d.text(d.layout.source)
	c.Covered = append(c.Covered, d.layout.source.Key)
	for file, text := range d.template.Files(d.cluster.ConfigMaps) {
		if source, _ := d.template.SourceOf(d.cluster.Snapshot, file); file != d.layout.main && text != "" {
			c.Leave("key %s of ConfigMap %s, but for what kubetend has put there", source.Key, source.ConfigMap)
		}
	}
	forms := config.Forms(stock, live, inForce)
	if i := slices.IndexFunc(forms, func(form v1alpha1.CoreDNS) bool { return config.Rebuilds(stock, live, form) && d.leavesAlone(form) }); i >= 0 {
		return config.Filtered(forms[i], c.Takes)
	}
	if whole := (v1alpha1.CoreDNS{Corefile: live}); redact.Corefile(live) == live && d.leavesAlone(whole) {
		return whole
	}
	c.Leave("some lines of the Corefile, which only the field corefile could hold, and that would have a secret or drop a declared setting; kubetend inspect --diff-baseline shows them")
	if i := slices.IndexFunc(forms, d.leavesAlone); i >= 0 {
		return config.Filtered(forms[i], c.Takes)
	}
	return v1alpha1.CoreDNS{}
}

// leavesAlone reports whether a declaration of the Corefile would change none of this cluster's files.
func (d *draft) leavesAlone(want v1alpha1.CoreDNS) bool {
	trial, _ := open(d.cluster) // it opened a moment ago
	scratch, _ := open(d.cluster)
	declared, err := trial.Declare(v1alpha1.Spec{CoreDNS: &want})
	if err != nil {
		return false
	}
	held := slices.DeleteFunc(slices.Clone(d.cluster.Holds[Name]), func(hold setting.Hold) bool { return !inFile(hold.Name) })
	if _, err := setting.Reconcile(trial, scratch, declared, held); err != nil || trial.settle() != nil {
		return false
	}
	return object.Equal(object.JSON(trial.configMaps), object.JSON(d.configMaps))
}

func (d *draft) captureScale(stock *draft, want *v1alpha1.CoreDNS, c *addon.Captured) {
	held := setting.ByName(d.cluster.Holds[Name])
	c.Covered = append(c.Covered, "spec.replicas", "spec.minAvailable", "spec.maxUnavailable")
	switch differs := d.replicas != stock.replicas || held[workload.Replicas].Name != ""; {
	case !differs || want.Autoscale != nil || d.layout.autoscaler != "":
	case d.replicas == 0:
		c.Leave("that it has no replicas")
	default:
		want.Workload.Replicas = &d.replicas
	}
	budget := d.readBudget().Value
	if budget != nil && (!object.Equal(budget, stock.readBudget().Value) || held[workload.DisruptionBudget].Name != "") {
		_ = json.Unmarshal(budget, &want.Workload.DisruptionBudget) // readBudget has encoded that type
	}
	if budget != nil {
		c.Covered = append(c.Covered, object.RefOf(d.budget).String())
	}
}
