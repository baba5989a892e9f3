// Package schema knows what the VPC CNI's source makes of its variables, whether they are declared or stored.
package schema

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/setting"
)

var (
	subnetID = regexp.MustCompile(`^subnet-[0-9a-f]+$`)
	groupID  = regexp.MustCompile(`^sg-[0-9a-f]+$`)
)

// Declared returns the variables that a declaration sets, with those that its custom networking implies.
func Declared(want *v1alpha1.VPCCNI) map[string]string {
	env := map[string]string{}
	if want.CustomNetworking != nil {
		env[CustomNetworking], env[ConfigLabel] = "true", corev1.LabelTopologyZone
	}
	maps.Copy(env, want.Env)
	return env
}

// Check returns a *setting.Invalid for each fault that a declaration has on any cluster. The warnings are about faults
// that it has on top of AWS's stock variables, and that it may be meant to have.
func Check(want *v1alpha1.VPCCNI) (warnings []string, errs []error) {
	if want == nil {
		return nil, nil
	}
	fault := func(name, message string) {
		errs = append(errs, &setting.Invalid{Path: "vpcCNI." + name, Message: message})
	}
	if want.CustomNetworking != nil {
		checkSubnets(want.CustomNetworking, fault)
		if value, ok := want.Env[CustomNetworking]; ok && value != "true" {
			fault("env."+CustomNetworking, "contradicts customNetworking; keep one")
		}
	}
	env := Env{Values: Declared(want), Unseen: func(string) bool { return true }}
	certain := env.Faults()
	for _, f := range certain {
		if f.Effect != Starves {
			fault("env."+f.Variables[0], f.String())
		}
	}
	for _, f := range OnStock(want).Faults() {
		if f.Effect == Starves || !slices.ContainsFunc(certain, func(other Fault) bool { return other.Message == f.Message }) {
			warnings = append(warnings, f.String())
		}
	}
	return append(warnings, Cautions(want)...), errs
}

// StrictPolicies says what the strict mode of network policies does to clients.
const StrictPolicies = "with " + PolicyMode + "=strict, a new pod can send and receive nothing until a NetworkPolicy selects it, CoreDNS's too"

// Cautions says what a declaration needs of a cluster that is not seen.
func Cautions(want *v1alpha1.VPCCNI) (cautions []string) {
	if (Env{Values: want.Env}).on(AnnotatePodIP) {
		cautions = append(cautions, "with "+AnnotatePodIP+", no new pod gets an address unless the CNI's ServiceAccount may patch pods")
	}
	if strings.EqualFold(want.Env[PolicyMode], "strict") {
		cautions = append(cautions, StrictPolicies)
	}
	return cautions
}

// OnStock returns the variables of a new cluster with a declaration on top. Its address family is not known.
func OnStock(want *v1alpha1.VPCCNI) Env {
	values := map[string]string{warmPrefixes: "1"}
	maps.Copy(values, Declared(want))
	return Env{Values: values, Unseen: func(name string) bool { return name == IPv4 || name == IPv6 || name == prefixDelegation }}
}

func checkSubnets(custom *v1alpha1.CustomNetworking, fault func(name, message string)) {
	if len(custom.Subnets) == 0 {
		fault("customNetworking", "without subnets no pod would get an address; give one per availability zone")
	}
	for _, zone := range slices.Sorted(maps.Keys(custom.Subnets)) {
		subnet, name := custom.Subnets[zone], "customNetworking.subnets."+zone
		if len(validation.IsDNS1123Subdomain(zone)) > 0 {
			fault(name, fmt.Sprintf("%q cannot name an ENIConfig; write a zone such as eu-west-1a", zone))
		}
		if !subnetID.MatchString(subnet.ID) {
			fault(name+".id", fmt.Sprintf("%q is no subnet; write an ID such as subnet-0a1b2c3d", subnet.ID))
		}
		for _, group := range subnet.SecurityGroups {
			if !groupID.MatchString(group) {
				fault(name+".securityGroups", fmt.Sprintf("%q is no security group; write an ID such as sg-0a1b2c3d", group))
			}
		}
	}
}
