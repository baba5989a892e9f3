package vpccni

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// stockEnv has the values that AWS's manifests give, from version 1.3 to 1.23.
var stockEnv = map[string]string{
	"ADDITIONAL_ENI_TAGS": "{}", "ANNOTATE_POD_IP": "false", "AWS_VPC_CNI_NODE_PORT_SUPPORT": "true", "AWS_VPC_ENI_MTU": "9001",
	"AWS_VPC_K8S_CNI_CONFIGURE_RPFILTER": "false", schema.CustomNetworking: "false", "AWS_VPC_K8S_CNI_EXTERNALSNAT": "false",
	"AWS_VPC_K8S_CNI_LOGLEVEL": "DEBUG", "AWS_VPC_K8S_CNI_LOG_FILE": "/host/var/log/aws-routed-eni/ipamd.log",
	"AWS_VPC_K8S_CNI_RANDOMIZESNAT": "prng", "AWS_VPC_K8S_CNI_VETHPREFIX": "eni",
	"AWS_VPC_K8S_PLUGIN_LOG_FILE": "/var/log/aws-routed-eni/plugin.log", "AWS_VPC_K8S_PLUGIN_LOG_LEVEL": "DEBUG",
	"DISABLE_INTROSPECTION": "false", "DISABLE_METRICS": "false", "DISABLE_NETWORK_RESOURCE_PROVISIONING": "false",
	"DISABLE_TCP_EARLY_DEMUX": "false", "ENABLE_IMDS_ONLY_MODE": "false", "ENABLE_MULTI_NIC": "false", "ENABLE_POD_ENI": "false",
	"ENABLE_PREFIX_DELEGATION": "false", "ENABLE_SUBNET_DISCOVERY": "true", "NETWORK_POLICY_ENFORCING_MODE": "standard",
	"WARM_ENI_TARGET": "1", "WARM_PREFIX_TARGET": "1",
}

// setByEKS are the variables that describe one cluster or one version, and would break another.
var setByEKS = []string{"CLUSTER_ENDPOINT", "CLUSTER_NAME", schema.IPv4, schema.IPv6, "VPC_CNI_VERSION", "VPC_ID"}

func capture(source addon.Source) (c addon.Captured) {
	d := open(source.Live)
	if d.set == nil {
		return c
	}
	holds := d.cluster.Holds[Name]
	want := &v1alpha1.VPCCNI{Env: d.captureEnv(&c), CustomNetworking: d.captureSubnets(&c), Workload: d.before.Capture(d.before, holds, false, &c)}
	if want.CustomNetworking != nil {
		delete(want.Env, schema.CustomNetworking)
		if want.Env[schema.ConfigLabel] == corev1.LabelTopologyZone {
			delete(want.Env, schema.ConfigLabel)
		}
	}
	c.Leave("any edit of its DaemonSet other than of a variable, since there is no baseline to compare it with")
	if string(object.JSON(want)) != "{}" {
		c.Spec.VPCCNI = want
	}
	return c
}

func (d *draft) captureEnv(c *addon.Captured) map[string]string {
	spec, held, env := &d.before.Spec, setting.ByName(d.cluster.Holds[Name]), map[string]string{}
	for _, container := range []*corev1.Container{ipamdIn(spec), initIn(spec), agentIn(spec)} {
		if container == nil {
			continue
		}
		for _, variable := range container.Env {
			isHeld := slices.ContainsFunc(homes(spec, variable.Name), func(name string) bool { return held[name].Name != "" })
			usual, known := stockEnv[variable.Name]
			if variable.ValueFrom == nil && (isHeld || (!known || usual != variable.Value) && !slices.Contains(setByEKS, variable.Name)) {
				env[variable.Name] = variable.Value
			}
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		value := object.JSON(env[variable])
		differs := slices.ContainsFunc(homes(spec, variable), func(name string) bool { return !object.Equal(readEnv(spec, name), value) })
		switch _, faults := schema.Check(&v1alpha1.VPCCNI{Env: map[string]string{variable: env[variable]}}); {
		case differs || d.unfit(variable) != "":
			c.Leave("env.%s, which not every container that reads it has alike", variable)
		case !c.Takes(setting.Declared{Name: mainEnv + variable, Value: value}):
		case len(faults) > 0:
			c.Leave("env.%s, which a declaration may not have: %v", variable, faults[0])
		default:
			continue
		}
		delete(env, variable)
	}
	return env
}

func (d *draft) captureSubnets(c *addon.Captured) *v1alpha1.CustomNetworking {
	if len(d.configs) == 0 {
		return nil
	}
	custom := &v1alpha1.CustomNetworking{Subnets: map[string]v1alpha1.Subnet{}}
	for zone := range d.configs {
		custom.Subnets[zone] = d.configs.subnet(zone)
	}
	inUse := textOf(&d.before.Spec, schema.CustomNetworking) == "true" && textOf(&d.before.Spec, schema.ConfigLabel) != ""
	if _, faults := schema.Check(&v1alpha1.VPCCNI{CustomNetworking: custom}); !inUse || len(faults) > 0 {
		c.Leave("the ENIConfigs, which are not in use by a label of the nodes, or not valid")
		return nil
	}
	return custom
}
