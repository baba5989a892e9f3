package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// The variables that other code depends on.
const (
	CustomNetworking = "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"
	ConfigLabel      = "ENI_CONFIG_LABEL_DEF"
	ConfigAnnotation = "ENI_CONFIG_ANNOTATION_DEF"
	AnnotatePodIP    = "ANNOTATE_POD_IP"
	PolicyMode       = "NETWORK_POLICY_ENFORCING_MODE"
	IPv4             = "ENABLE_IPv4"
	IPv6             = "ENABLE_IPv6"
)

const (
	earlyDemux       = "DISABLE_TCP_EARLY_DEMUX"
	podENI           = "ENABLE_POD_ENI"
	enforcingMode    = "POD_SECURITY_GROUP_ENFORCING_MODE"
	prefixDelegation = "ENABLE_PREFIX_DELEGATION"
	warmIPs          = "WARM_IP_TARGET"
	minimumIPs       = "MINIMUM_IP_TARGET"
	warmPrefixes     = "WARM_PREFIX_TARGET"
	eniMTU           = "AWS_VPC_ENI_MTU"
	maxENIs          = "MAX_ENI"
	noProvisioning   = "DISABLE_NETWORK_RESOURCE_PROVISIONING"
	metadataOnly     = "ENABLE_IMDS_ONLY_MODE"
	podMTU           = "POD_MTU"
)

// variable is what the CNI's source accepts for one variable.
type variable struct {
	// takes words the values that accepts accepts.
	takes   string
	accepts func(value string) bool
	// exitsFrom is the first minor version that exits at its start on another value. It is 0 if all ignore such a value.
	exitsFrom int
}

var variables = func() map[string]variable {
	levels := oneOf(strings.EqualFold, "DEBUG", "INFO", "WARN", "ERROR", "FATAL")
	exactly := func(a, b string) bool { return a == b }
	cidrs := variable{takes: "IPv4 ranges with commas between them", accepts: areIPv4Ranges}
	all := map[string]variable{
		eniMTU: between(576, 9001).exitsAt(17), podMTU: between(576, 9001).exitsAt(17), "IP_COOLDOWN_PERIOD": between(0, math.MaxInt32).exitsAt(15),
		maxENIs:                    between(-1, math.MaxInt32),
		"AWS_VPC_K8S_CNI_LOGLEVEL": levels, "AWS_VPC_K8S_PLUGIN_LOG_LEVEL": levels,
		"AWS_VPC_K8S_CNI_RANDOMIZESNAT":      oneOf(exactly, "prng", "hashrandom", "none").orEmpty(),
		enforcingMode:                        oneOf(exactly, "strict", "standard"),
		PolicyMode:                           oneOf(strings.EqualFold, "standard", "strict", "none").exitsAt(17),
		"AWS_VPC_K8S_CNI_EXCLUDE_SNAT_CIDRS": cidrs, "AWS_EXTERNAL_SERVICE_CIDRS": cidrs,
		"AWS_VPC_K8S_CNI_CONNMARK": {takes: "a mark from 1 to 0xffffffff", accepts: func(value string) bool {
			mark, err := strconv.ParseUint(value, 0, 32)
			return err == nil && mark > 0
		}},
		"AWS_VPC_K8S_CNI_VETHPREFIX": {takes: "up to 4 characters other than eth, lo and vlan", exitsFrom: 7, accepts: func(value string) bool {
			return len(value) <= 4 && !slices.Contains([]string{"eth", "lo", "vlan"}, value)
		}},
		"AWS_VPC_K8S_PLUGIN_LOG_FILE": {takes: "a file or stderr", exitsFrom: 7, accepts: func(value string) bool { return value != "stdout" }},
		"ADDITIONAL_ENI_TAGS":         {takes: "a JSON object of strings, with no key in k8s.amazonaws.com", accepts: areTags},
		ConfigLabel:                   anyText, ConfigAnnotation: anyText,
	}
	for _, name := range []string{minimumIPs, "WARM_ENI_TARGET", warmIPs, warmPrefixes} {
		all[name] = between(0, math.MaxInt32)
	}
	for _, name := range []string{
		AnnotatePodIP, "AWS_MANAGE_ENIS_NON_SCHEDULABLE", "AWS_VPC_CNI_NODE_PORT_SUPPORT", CustomNetworking, "AWS_VPC_K8S_CNI_EXTERNALSNAT",
		"DISABLE_INTROSPECTION", "DISABLE_LEAKED_ENI_CLEANUP", "DISABLE_METRICS", noProvisioning, "DISABLE_POD_V6",
		earlyDemux, "ENABLE_BANDWIDTH_PLUGIN", metadataOnly, IPv4, IPv6, "ENABLE_MULTI_NIC", podENI, prefixDelegation,
		"ENABLE_SUBNET_DISCOVERY", "ENABLE_V4_EGRESS", "ENABLE_V6_EGRESS", "MANAGE_UNTAGGED_ENI",
	} {
		all[name] = variable{takes: `"true" or "false"`, accepts: func(value string) bool {
			_, err := strconv.ParseBool(value)
			return err == nil
		}}
	}
	return all
}()

var anyText = variable{accepts: func(string) bool { return true }}

func (v variable) exitsAt(minor int) variable {
	v.exitsFrom = minor
	return v
}

func (v variable) orEmpty() variable {
	accepts := v.accepts
	v.accepts = func(value string) bool { return value == "" || accepts(value) }
	return v
}

func between(least, most int) variable {
	takes := fmt.Sprint("a whole number from ", least)
	if most < math.MaxInt32 {
		takes += fmt.Sprint(" to ", most)
	}
	return variable{takes: takes, accepts: func(value string) bool {
		number, err := strconv.Atoi(value)
		return err == nil && number >= least && number <= most
	}}
}

func oneOf(same func(a, b string) bool, values ...string) variable {
	return variable{takes: "one of " + strings.Join(values, ", "), accepts: func(value string) bool {
		return slices.ContainsFunc(values, func(known string) bool { return same(known, value) })
	}}
}

func areIPv4Ranges(value string) bool {
	return value == "" || !slices.ContainsFunc(strings.Split(value, ","), func(text string) bool {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		return err != nil || !prefix.Addr().Is4()
	})
}

func areTags(value string) bool {
	var tags map[string]string
	return value == "" || json.Unmarshal([]byte(value), &tags) == nil &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(tags)), func(key string) bool { return strings.Contains(key, "k8s.amazonaws.com") })
}

// Known lists the variables that are checked.
func Known() []string { return slices.Sorted(maps.Keys(variables)) }

// InitOnly reports whether the init container alone reads a variable.
func InitOnly(variable string) bool { return variable == earlyDemux }

// InitToo reports whether both the init container and ipamd read a variable.
func InitToo(variable string) bool { return variable == IPv6 || variable == "ENABLE_V6_EGRESS" }
