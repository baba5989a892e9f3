package vpccni

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
)

// faultsOf checks the variables of a template, and the right that one of them needs.
func (d *draft) faultsOf(template workload.Template) []schema.Fault {
	container, hidden := template.Container(), map[string]bool{}
	env := schema.Env{Values: map[string]string{}, Unseen: func(name string) bool { return hidden[name] || len(container.EnvFrom) > 0 }}
	if parsed, err := version.ParseGeneric(workload.Tag(container.Image)); err == nil {
		env.Minor = int(parsed.Minor())
	}
	variables := container.Env
	if init := initIn(&template.Spec); init != nil {
		variables = slices.Concat(slices.DeleteFunc(slices.Clone(init.Env), func(v corev1.EnvVar) bool { return !schema.InitOnly(v.Name) }), variables)
	}
	for _, variable := range variables {
		env.Values[variable.Name], hidden[variable.Name] = variable.Value, variable.ValueFrom != nil
		if hidden[variable.Name] {
			delete(env.Values, variable.Name)
		}
	}
	faults := env.Faults()
	if env.Values[schema.PolicyMode] != "" && agentIn(&template.Spec) == nil {
		faults = append(faults, schema.Fault{
			Variables: []string{schema.PolicyMode}, Effect: schema.Starves, Fix: "remove it",
			Message: "with " + schema.PolicyMode + ", the CNI asks the network policy agent about each new pod, and the DaemonSet has no such container",
		})
	}
	if account := accountOf(&template.Spec); isOn(&template.Spec, schema.AnnotatePodIP) && d.mayNotPatchPods(account) {
		faults = append(faults, schema.Fault{
			Variables: []string{schema.AnnotatePodIP}, Effect: schema.Starves,
			Message: "with " + schema.AnnotatePodIP + ", no new pod gets an address unless ServiceAccount " + account + " may patch pods, and it may not",
			Fix: fmt.Sprintf("first run: kubectl create clusterrole %[1]s-patch-pods --verb=patch --resource=pods && "+
				"kubectl create clusterrolebinding %[1]s-patch-pods --clusterrole=%[1]s-patch-pods --serviceaccount=%[2]s:%[1]s", account, d.cluster.Namespace),
		})
	}
	return faults
}

func accountOf(spec *corev1.PodSpec) string { return cmp.Or(spec.ServiceAccountName, "default") }

func (d *draft) rolesSeen(account string) bool {
	roles := d.cluster.RolesOf(account)
	return len(roles) > 0 && !slices.ContainsFunc(roles, func(name string) bool { return snapshot.Named(d.cluster.ClusterRoles, name) == nil })
}

// mayNotPatchPods reports whether all of a ServiceAccount's roles are known, and none grants that.
func (d *draft) mayNotPatchPods(account string) bool {
	patchPods := []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"patch"}}}
	return d.rolesSeen(account) && !slices.ContainsFunc(d.cluster.RolesOf(account), func(name string) bool {
		granted, _ := validation.Covers(snapshot.Named(d.cluster.ClusterRoles, name).Rules, patchPods)
		return granted
	})
}

// adviseOnFaults objects to the faults that the change brings, and warns of those that were there. A setting that is
// only given back is never held up.
func (d *draft) adviseOnFaults(stage *plan.Stage, intent addon.Intent) {
	old, held := d.faultsOf(d.before), setting.ByName(intent.Holds)
	for _, fault := range d.faultsOf(d.template) {
		isNew := !slices.ContainsFunc(old, func(known schema.Fault) bool { return known.Message == fault.Message })
		declared := slices.IndexFunc(fault.Variables, func(name string) bool { return held[mainEnv+name].Name != "" })
		switch {
		case !isNew || declared < 0:
			stage.Warn("%s", fault)
		case fault.Effect == schema.Starves && fault.Variables[0] != schema.AnnotatePodIP:
			stage.Need(risk.Outage, fault.Message+" ("+fault.Fix+")")
		default:
			stage.Refuse("%s", fault)
			stage.Blame(field + "." + mainEnv + fault.Variables[declared])
		}
	}
	turnsOn := isOn(&d.template.Spec, schema.AnnotatePodIP) && !isOn(&d.before.Spec, schema.AnnotatePodIP)
	if account := accountOf(&d.template.Spec); turnsOn && !d.rolesSeen(account) {
		stage.Warn("with %s, no new pod gets an address unless ServiceAccount %s may patch pods, and its roles are not seen", schema.AnnotatePodIP, account)
	}
	if held[mainEnv+schema.PolicyMode].Name != "" && isStrict(d.template) && !isStrict(d.before) {
		stage.Need(risk.Outage, schema.StrictPolicies)
	}
}

func isStrict(template workload.Template) bool {
	return slices.ContainsFunc(template.Container().Env, func(v corev1.EnvVar) bool { return v.Name == schema.PolicyMode && strings.EqualFold(v.Value, "strict") })
}

func (d *draft) findFaults(r *addon.Report) {
	for _, fault := range d.faultsOf(d.before) {
		switch fault.Effect {
		case schema.Ignored:
			r.Find("vpc-cni-malformed-value", addon.Warning, fault.Message, fault.Fix)
		case schema.Starves:
			r.Find("vpc-cni-no-addresses", addon.Warning, fault.Message, fault.Fix)
		case schema.Exits:
			r.Find("vpc-cni-does-not-start", addon.Error, fault.Message, fault.Fix)
		}
	}
}
