package vpccni

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/setting"
)

var (
	subnetID = regexp.MustCompile(`^subnet-[0-9a-f]+$`)
	groupID  = regexp.MustCompile(`^sg-[0-9a-f]+$`)
)

func invalid(name, message string) error {
	return &setting.Invalid{Path: field + "." + name, Message: message}
}

// Declare implements addon.Draft.
func (d *draft) Declare(spec v1alpha1.Spec) ([]setting.Declared, error) {
	want := spec.VPCCNI
	// On a live EKS cluster, the engine has taken the version out by now.
	if want != nil && want.Version != "" && (d.set == nil || !strings.HasPrefix(d.version()+"-", "v"+strings.TrimPrefix(want.Version, "v")+"-")) {
		return nil, invalid("version", "only a live EKS cluster can say what version "+want.Version+" of the VPC CNI is made of; ask one, or apply that version's manifest")
	}
	if want == nil || len(want.Env) == 0 && want.CustomNetworking == nil && want.Workload == nil {
		return nil, nil
	}
	if d.set == nil {
		return nil, d.missing()
	}
	var declared []setting.Declared
	var errs []error
	env := map[string]string{}
	if custom := want.CustomNetworking; custom != nil {
		env[customNetworking], env[configLabel] = "true", corev1.LabelTopologyZone
		for _, zone := range slices.Sorted(maps.Keys(custom.Subnets)) {
			declared = append(declared, setting.Declared{Name: subnetPrefix + zone, Value: object.JSON(custom.Subnets[zone])})
		}
		errs = d.checkCustomNetworking(custom, want.Env)
	}
	maps.Copy(env, want.Env)
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		if why := d.unfit(variable, env[variable]); why != "" {
			errs = append(errs, invalid(mainEnv+variable, why))
		}
		for _, name := range homes(&d.before.Spec, variable) {
			declared = append(declared, setting.Declared{Name: name, Value: object.JSON(env[variable])})
		}
	}
	return append(declared, workload.Settings(want.Workload)...), errors.Join(errs...)
}

func (d *draft) missing() error {
	if !d.cluster.Live {
		return errors.New("the dump holds no VPC CNI; add the output of: kubectl -n kube-system get ds -o yaml")
	}
	return errors.New("no DaemonSet in kube-system runs the VPC CNI; install it first, or drop vpcCNI from the declaration")
}

// unfit says why a variable cannot take a value, or "".
func (d *draft) unfit(variable, value string) string {
	for _, known := range slices.Concat(booleans, counts) {
		if known != variable && strings.EqualFold(known, variable) {
			return fmt.Sprintf("the CNI would ignore %s; write %s", variable, known)
		}
	}
	for _, name := range homes(&d.before.Spec, variable) {
		if why := unwritable(&d.before.Spec, name); why != "" {
			return why
		}
	}
	return malformed(variable, value)
}

func (d *draft) checkCustomNetworking(custom *v1alpha1.CustomNetworking, env map[string]string) (errs []error) {
	if len(custom.Subnets) == 0 {
		errs = append(errs, invalid("customNetworking", "without subnets no pod would get an address; give one per availability zone"))
	}
	if value, ok := env[customNetworking]; ok && value != "true" {
		errs = append(errs, invalid(mainEnv+customNetworking, "contradicts customNetworking; keep one"))
	}
	if isOn(&d.before.Spec, ipv6) {
		errs = append(errs, invalid("customNetworking", "the VPC CNI has no custom networking in an IPv6 cluster; remove it"))
	}
	for _, zone := range slices.Sorted(maps.Keys(custom.Subnets)) {
		subnet := custom.Subnets[zone]
		if len(validation.IsDNS1123Subdomain(zone)) > 0 {
			errs = append(errs, invalid(subnetPrefix+zone, fmt.Sprintf("%q cannot name an ENIConfig; write a zone such as eu-west-1a", zone)))
		}
		if !subnetID.MatchString(subnet.ID) {
			errs = append(errs, invalid(subnetPrefix+zone+".id", fmt.Sprintf("%q is no subnet; write an ID such as subnet-0a1b2c3d", subnet.ID)))
		}
		for _, group := range subnet.SecurityGroups {
			if !groupID.MatchString(group) {
				errs = append(errs, invalid(subnetPrefix+zone+".securityGroups", fmt.Sprintf("%q is no security group; write an ID such as sg-0a1b2c3d", group)))
			}
		}
	}
	return errs
}
