package declaration

import (
	"bytes"
	"encoding/json"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/miekg/dns"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// checkSpec finds the faults that need no cluster and no knowledge of an add-on's own files.
func checkSpec(spec v1alpha1.Spec) pathErrors {
	var ps pathErrors
	if !slices.Contains([]v1alpha1.Mode{"", v1alpha1.Apply, v1alpha1.Observe}, spec.Mode) {
		ps.addf("mode", "is the controller's, and takes Apply or Observe; kube-proxy's is kubeProxy.config.mode")
	}
	if !slices.Contains([]v1alpha1.DeletionPolicy{"", v1alpha1.Keep, v1alpha1.Restore}, spec.DeletionPolicy) {
		ps.addf("deletionPolicy", "unknown policy %q; write Keep or Restore", spec.DeletionPolicy)
	}
	if spec.KubeProxy != nil {
		ps.checkKubeProxy(spec.KubeProxy)
	}
	if spec.CoreDNS != nil {
		ps.checkCoreDNS(spec.CoreDNS)
	}
	if spec.VPCCNI != nil {
		ps.checkVPCCNI(spec.VPCCNI)
	}
	if spec.Kubelet != nil {
		if _, err := convert[object](spec.Kubelet.Config); err != nil {
			ps.addf(kubeletPath, "expected a mapping; write fields of %s", kubeletKind)
		}
	}
	if spec.Monitoring != nil {
		ps.checkMonitoring(spec.Monitoring)
	}
	if spec.Rollout != nil {
		ps.checkRollout(spec.Rollout)
	}
	return ps
}

// checkMasks refuses what was copied from kubetend's own masked output, since the mask would replace the real secret.
func checkMasks(spec object) (ps pathErrors) {
	for _, path := range leaves(spec, "") {
		value, _ := lookup(spec, splitLike(spec, path)...)
		if text, _ := json.Marshal(value); bytes.Contains(text, []byte(redact.Mask)) {
			ps.addf(path, "holds %s, which stands for a secret that kubetend does not print; write the real value", redact.Mask)
		}
	}
	return ps
}

func (ps *pathErrors) checkRollout(rollout *v1alpha1.Rollout) {
	ps.checkCount(rollout.MaxUnavailable, 1, "rollout.maxUnavailable")
	if rollout.Timeout != nil && rollout.Timeout.Duration <= 0 {
		ps.addf("rollout.timeout", "must be above zero; give a duration such as 2m")
	}
	if rollout.Soak != nil && rollout.Soak.Duration < 0 {
		ps.addf("rollout.soak", "cannot be negative; give a duration such as 5m")
	}
	ps.checkLabels(rollout.Canary, "rollout.canary")
	for i, name := range rollout.Resolve {
		if _, valid := dns.IsDomainName(name); !valid || !hostName.MatchString(name) || net.ParseIP(name) != nil {
			ps.addf(join("rollout.resolve", strconv.Itoa(i)), "%q is not a DNS name; write it in full, as in db.corp.example", name)
		}
	}
	if len(rollout.Resolve) > maxResolve {
		ps.addf("rollout.resolve", "has %d names; keep at most %d", len(rollout.Resolve), maxResolve)
	}
	if strings.ContainsFunc(rollout.ProbeImage, unicode.IsSpace) {
		ps.addf("rollout.probeImage", "%q is not an image; write one of CoreDNS, as in registry.k8s.io/coredns/coredns:v1.12.1", rollout.ProbeImage)
	}
}

// maxResolve bounds the queries of each traffic check.
const maxResolve = 100

var hostName = regexp.MustCompile(`^[\w-][\w.-]*$`)

func (ps *pathErrors) checkKubeProxy(kp *v1alpha1.KubeProxy) {
	ps.checkLifecycle(kp, kp.Lifecycle, kp.Workload, "kubeProxy")
	if kp.ConfigSource != "" && kp.ConfigSource != v1alpha1.ConfigSourceConfigMap {
		ps.addf("kubeProxy.configSource", "unknown source %q; write %s or drop the line", kp.ConfigSource, v1alpha1.ConfigSourceConfigMap)
	}
	config, err := convert[object](kp.Config)
	if err != nil {
		ps.addf(configPath, "expected a mapping; write fields of %s", kubeProxyKind)
	}
	for i, unset := range kp.Unset {
		at, path := join(unsetPath, strconv.Itoa(i)), strings.Split(unset, ".")
		if slices.Contains(path, "") {
			ps.addf(at, "%q is not a field; write a dotted path such as conntrack.max", unset)
		} else if _, found := lookup(config, path...); found {
			ps.addf(at, "%s is both in config and in unset; keep one", unset)
		}
	}
	ps.checkDaemonSet(kp.Workload, "kube-proxy", "kubeProxy.workload")
}

// variableName is narrower than what Kubernetes takes: the add-ons read no other names.
var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (ps *pathErrors) checkVPCCNI(cni *v1alpha1.VPCCNI) {
	ps.checkLifecycle(cni, cni.Lifecycle, cni.Workload, "vpcCNI")
	for _, name := range sortedKeys(cni.Env) {
		if !variableName.MatchString(name) {
			ps.addf(join("vpcCNI.env", name), "is not a variable's name; use letters, digits and _, as in WARM_IP_TARGET")
		}
	}
	if cni.Workload != nil && len(cni.Workload.Env) > 0 {
		ps.addf("vpcCNI.workload.env", "would bypass the checks of the CNI's variables; move them to vpcCNI.env")
	}
	ps.checkDaemonSet(cni.Workload, "the VPC CNI", "vpcCNI.workload")
}

func (ps *pathErrors) checkCoreDNS(dns *v1alpha1.CoreDNS) {
	ps.checkLifecycle(dns, dns.Lifecycle, dns.Workload, "coreDNS")
	if dns.Autoscale != nil {
		ps.checkAutoscale(dns.Autoscale, "coreDNS.autoscale")
	}
	w := dns.Workload
	if w == nil {
		return
	}
	switch {
	case w.Replicas == nil:
	case dns.Autoscale != nil:
		ps.addf("coreDNS.workload.replicas", "conflicts with coreDNS.autoscale; keep one")
	case *w.Replicas < 1:
		ps.addf("coreDNS.workload.replicas", "would leave the cluster without DNS; give at least 1")
	}
	if budget := w.DisruptionBudget; budget != nil {
		const at = "coreDNS.workload.disruptionBudget"
		if (budget.MinAvailable == nil) == (budget.MaxUnavailable == nil) {
			ps.addf(at, "takes exactly one limit; give either minAvailable or maxUnavailable")
		}
		ps.checkCount(budget.MinAvailable, 0, at+".minAvailable")
		ps.checkCount(budget.MaxUnavailable, 0, at+".maxUnavailable")
	}
	ps.checkPods(w, "coreDNS.workload")
}

func (ps *pathErrors) checkAutoscale(a *v1alpha1.Autoscale, at string) {
	numbers := map[string]int32{"nodesPerReplica": a.NodesPerReplica, "coresPerReplica": a.CoresPerReplica, "min": a.Min, "max": a.Max}
	for _, name := range sortedKeys(numbers) {
		if numbers[name] < 0 {
			ps.addf(join(at, name), "cannot be negative; give a positive number or drop the line")
		}
	}
	if a.NodesPerReplica == 0 && a.CoresPerReplica == 0 {
		ps.addf(at, "has no ratio; give nodesPerReplica, coresPerReplica or both")
	}
	if a.Max > 0 && a.Min > a.Max {
		ps.addf(at+".min", "is above max; lower it or raise max")
	}
}

// checkCount checks a number or percentage of pods.
func (ps *pathErrors) checkCount(count *intstr.IntOrString, least int, at string) {
	if count == nil {
		return
	}
	valid := int(count.IntVal) >= least
	if count.Type == intstr.String {
		digits, isPercent := strings.CutSuffix(count.StrVal, "%")
		percent, err := strconv.ParseUint(digits, 10, 8)
		valid = isPercent && err == nil && int(percent) >= least && percent <= 100
	}
	if !valid {
		ps.addf(at, "cannot be %q; give an unquoted number from %d, or a percentage from %[2]d%% to 100%%", count.String(), least)
	}
}

func (ps *pathErrors) checkLabels(labels map[string]string, at string) {
	for _, key := range sortedKeys(labels) {
		ps.addFirst(join(at, key), metav1validation.ValidateLabels(map[string]string{key: labels[key]}, nil))
	}
}

// addFirst adds the first of Kubernetes' own findings about one value.
func (ps *pathErrors) addFirst(at string, errs field.ErrorList) {
	if len(errs) > 0 {
		ps.addf(at, "the API server would refuse it: %s", errs[0].Detail)
	}
}
