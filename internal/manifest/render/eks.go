package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/render/yamlstream"
	"github.com/kubetend/kubetend/internal/setting"
)

const notInSchema = "the EKS add-on has no setting for it; run kubetend apply once the cluster is up"

// regionOfZone also fits Local Zones, such as us-west-2-lax-1a.
var regionOfZone = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+`)

// eksFields lists the add-ons in the order that a cluster needs them.
func eksFields() []string { return []string{cniField, proxyField, dnsField} }

// EKSProxyValues renders the configurationValues of the kube-proxy add-on.
func EKSProxyValues(spec v1alpha1.Spec, options Options) (Result, error) {
	return run(spec, options, func(j *job) (string, error) { return j.eksValues(proxyField, "") })
}

// EKSCorefileValues renders the configurationValues that give the coredns add-on a whole Corefile.
func EKSCorefileValues(corefile string) string {
	return asYAML(object.JSON(map[string]string{"corefile": corefile}))
}

// eksBare reports whether the cluster must be created without the default add-ons. EKS can only turn off all of them,
// so those that are wanted must then be listed explicitly.
func (j *job) eksBare() bool { return slices.ContainsFunc(eksFields(), j.absent) }

// eksValues merges an add-on's settings into its configurationValues, which are YAML or JSON.
func (j *job) eksValues(field, existing string) (string, error) {
	// Empty values get a temporary key, so that the settings are added to a block mapping.
	const placeholder = "kubetend"
	fresh := slices.Contains([]string{"", "{}"}, strings.TrimSpace(existing))
	text := existing
	if fresh {
		text = placeholder + ":\n"
	}
	stream, err := yamlstream.Parse("configurationValues of "+addonName(field), text)
	if err != nil {
		return "", err
	}
	if len(stream.Documents()) != 1 {
		return "", fmt.Errorf("configurationValues of %s is not one mapping; correct it", addonName(field))
	}
	values := stream.Documents()[0]
	switch {
	case field == proxyField:
		j.eksProxy(values)
	case field == dnsField && j.spec.CoreDNS != nil:
		err = j.eksDNS(values)
	case field == cniField && j.spec.VPCCNI != nil:
		err = j.eksCNI(values)
	}
	if field == cniField {
		j.omit(field+".workload.resources", "the add-on would give them to its init container and node agent too; run kubetend apply once the cluster is up")
	} else {
		j.mergeResources(field, values)
	}
	j.take(field+".state", field+".version")
	j.omitRest(field, notInSchema)
	text, editErr := stream.Text()
	text = strings.TrimPrefix(text, placeholder+":\n")
	if text == "" {
		text = existing
	} else if text != existing {
		j.note("each add-on version has its own schema; check the values with aws eks describe-addon-configuration")
	}
	return text, errors.Join(err, editErr)
}

func (j *job) eksProxy(values yamlstream.Node) {
	for _, path := range []string{"mode", "ipvs.scheduler"} {
		if at, text := values.At(strings.Split(path, ".")...), j.proxy.Text(path); text != "" {
			at.Set(object.JSON(text))
		} else if j.proxy[path] != nil || slices.Contains(j.unset, path) {
			at.Delete()
		}
		j.take(proxyConfig + path)
	}
	if !slices.ContainsFunc(j.unset, func(path string) bool { return path != "mode" && path != "ipvs.scheduler" }) {
		j.take("kubeProxy.unset")
	}
	j.take("kubeProxy.configSource")
	j.eksPodMetadata(proxyField, values)
}

// checkCNI judges the declared variables together with those in the user's values. It refuses whatever would stop a new
// cluster's CNI, since no canary will catch it.
func (j *job) checkCNI(values yamlstream.Node) (err error) {
	env, declared := schema.OnStock(j.spec.VPCCNI), schema.Declared(j.spec.VPCCNI)
	for _, name := range schema.Known() {
		if _, isDeclared := declared[name]; !isDeclared && values.At("env", name).Exists() {
			env.Values[name] = strings.Trim(string(values.At("env", name).Value()), `"`)
		}
	}
	if j.ipv6 {
		env.Values[schema.IPv6] = "true"
	}
	for _, fault := range env.Faults() {
		switch i := slices.IndexFunc(fault.Variables, func(name string) bool { return declared[name] != "" }); {
		case i < 0: // the user's own, whose values are never quoted
		case fault.Effect == schema.Exits:
			err = errors.Join(err, &setting.Invalid{Path: "vpcCNI.env." + fault.Variables[i], Message: fault.String()})
		default:
			j.note("%s", fault)
		}
	}
	j.notes = append(j.notes, schema.Cautions(j.spec.VPCCNI)...)
	return err
}

func (j *job) eksCNI(values yamlstream.Node) error {
	cni := j.spec.VPCCNI
	if err := j.checkCNI(values); err != nil {
		return err
	}
	for _, name := range sortedKeys(cni.Env) {
		if name == schema.IPv4 || name == schema.IPv6 {
			j.omit("vpcCNI.env."+name, "the add-on has no such value, and takes the address family from the cluster")
			continue
		}
		if schema.InitOnly(name) || schema.InitToo(name) {
			values.At("init", "env", name).Set(object.JSON(cni.Env[name]))
		}
		if !schema.InitOnly(name) {
			values.At("env", name).Set(object.JSON(cni.Env[name]))
		}
	}
	j.eksScheduling(cniField, values, corev1.Toleration{Operator: corev1.TolerationOpExists})
	j.take("vpcCNI.env", "vpcCNI.customNetworking")
	if cni.CustomNetworking == nil {
		return nil
	}
	values.At("env", schema.CustomNetworking).Set(object.JSON("true"))
	values.At("env", schema.ConfigLabel).Set(object.JSON(corev1.LabelTopologyZone))
	values.At("eniConfig", "create").Set(object.JSON(true))
	for _, zone := range sortedKeys(cni.CustomNetworking.Subnets) {
		region := regionOfZone.FindString(zone)
		path := "vpcCNI.customNetworking.subnets." + zone
		if region == "" {
			return &setting.Invalid{Path: path, Message: path + ": cannot tell the region; name the zone as in eu-west-1a"}
		}
		values.At("eniConfig", "region").Set(object.JSON(region))
		values.At("eniConfig", "subnets", zone).Set(object.JSON(cni.CustomNetworking.Subnets[zone]))
	}
	return nil
}

func (j *job) eksPodMetadata(field string, values yamlstream.Node) {
	j.mergeMap(field, values, "podLabels", j.workload(field).PodLabels)
	j.mergeMap(field, values, "podAnnotations", j.workload(field).PodAnnotations)
}

// mergeMap writes a workload's map under the same name.
func (j *job) mergeMap(field string, values yamlstream.Node, name string, entries map[string]string) {
	for _, key := range sortedKeys(entries) {
		values.At(name, key).Set(object.JSON(entries[key]))
	}
	j.take(field + ".workload." + name)
}

// eksScheduling writes affinity and tolerations. Declared tolerations join the stock ones, which a value would replace.
func (j *job) eksScheduling(field string, values yamlstream.Node, stock ...corev1.Toleration) {
	workload := j.workload(field)
	tolerations := workload.Tolerations
	if len(tolerations) > 0 && !values.At("tolerations").Exists() {
		tolerations = append(stock, tolerations...)
	}
	for _, toleration := range tolerations {
		values.At("tolerations").Append(object.JSON(toleration))
	}
	if a := workload.Affinity; a != nil {
		setIfGiven(values.At("affinity", "nodeAffinity"), a.NodeAffinity)
		setIfGiven(values.At("affinity", "podAffinity"), a.PodAffinity)
		setIfGiven(values.At("affinity", "podAntiAffinity"), a.PodAntiAffinity)
	}
	j.take(field+".workload.tolerations", field+".workload.affinity")
}

func setIfGiven[T any](at yamlstream.Node, value *T) {
	if value != nil {
		at.Set(object.JSON(value))
	}
}
