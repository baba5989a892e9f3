package schema

import "strings"

// Field is one leaf of KubeProxyConfiguration.
type Field struct {
	Path string

	kind     kind
	versions span
	// fallback is the JSON that replaces an absent, null or zero value.
	fallback string
	// keepsZero marks the fields where an explicit zero is not replaced.
	keepsZero bool
	rule      rule
}

const (
	pathMode        = "mode"
	pathBind        = "bindAddress"
	pathHealthz     = "healthzBindAddress"
	pathMetrics     = "metricsBindAddress"
	pathNodePorts   = "nodePortAddresses"
	pathDetectLocal = "detectLocalMode"
	gatesSection    = "featureGates"
	gatePrefix      = gatesSection + "."
)

var fields = []Field{
	{Path: pathBind, fallback: `"0.0.0.0"`, rule: validIP},
	{Path: "bindAddressHardFail", kind: boolean, versions: span{first: 19}},
	{Path: "clientConnection.acceptContentTypes"},
	{Path: "clientConnection.burst", kind: integer, fallback: "10", rule: notNegative},
	{Path: "clientConnection.contentType", fallback: `"application/vnd.kubernetes.protobuf"`},
	{Path: "clientConnection.kubeconfig"},
	{Path: "clientConnection.qps", kind: number, fallback: "5"},
	{Path: "clusterCIDR", rule: validClusterCIDR},
	{Path: "configSyncPeriod", kind: duration, fallback: `"15m0s"`, rule: notNegative},
	{Path: "conntrack.max", kind: integer, versions: span{last: 14}, fallback: null, keepsZero: true, rule: notNegative},
	{Path: "conntrack.maxPerCore", kind: integer, fallback: "32768", keepsZero: true, rule: notNegative},
	{Path: "conntrack.min", kind: integer, fallback: "131072", keepsZero: true, rule: notNegative},
	{Path: "conntrack.tcpBeLiberal", kind: boolean, versions: span{first: 29}},
	{Path: "conntrack.tcpCloseWaitTimeout", kind: duration, fallback: `"1h0m0s"`, keepsZero: true, rule: notNegative},
	{Path: "conntrack.tcpEstablishedTimeout", kind: duration, fallback: `"24h0m0s"`, keepsZero: true, rule: notNegative},
	{Path: "conntrack.udpStreamTimeout", kind: duration, versions: span{first: 29}, rule: notNegative},
	{Path: "conntrack.udpTimeout", kind: duration, versions: span{first: 29}, rule: notNegative},
	{Path: "detectLocal.bridgeInterface", versions: span{first: 24}},
	{Path: "detectLocal.interfaceNamePrefix", versions: span{first: 24}},
	{Path: pathDetectLocal, versions: span{first: 18}, fallback: `"ClusterCIDR"`, rule: oneOf(detectLocalModes)},
	{Path: "enableProfiling", kind: boolean},
	{Path: pathHealthz, fallback: `"0.0.0.0:10256"`, rule: validListener},
	{Path: "hostnameOverride"},
	{Path: "iptables.localhostNodePorts", kind: boolean, versions: span{first: 26}, fallback: "true", keepsZero: true},
	{Path: "iptables.masqueradeAll", kind: boolean},
	{Path: "iptables.masqueradeBit", kind: integer, fallback: "14", keepsZero: true, rule: between(0, 31)},
	{Path: "iptables.minSyncPeriod", kind: duration, fallback: `"1s"`, rule: notNegative},
	{Path: "iptables.syncPeriod", kind: duration, fallback: `"30s"`, rule: notNegative},
	{Path: "ipvs.excludeCIDRs", kind: list, versions: span{first: 11}, rule: validCIDRs},
	{Path: "ipvs.minSyncPeriod", kind: duration, rule: notNegative},
	{Path: "ipvs.scheduler", rule: validScheduler},
	// New in 1.15, and carried back into patch releases of 1.13 and 1.14.
	{Path: "ipvs.strictARP", kind: boolean, versions: span{first: 13}},
	{Path: "ipvs.syncPeriod", kind: duration, fallback: `"30s"`, rule: notNegative},
	{Path: "ipvs.tcpFinTimeout", kind: duration, versions: span{first: 18}, rule: notNegative},
	{Path: "ipvs.tcpTimeout", kind: duration, versions: span{first: 18}, rule: notNegative},
	{Path: "ipvs.udpTimeout", kind: duration, versions: span{first: 18}, rule: notNegative},
	{Path: "logging.flushFrequency", kind: durationOrNanoseconds, versions: span{first: 28}, fallback: `"5s"`},
	{Path: "logging.format", versions: span{first: 28}, fallback: `"text"`, rule: oneOf(logFormats)},
	{Path: "logging.options.json.infoBufferSize", kind: quantity, versions: span{first: 28}},
	{Path: "logging.options.json.splitStream", kind: boolean, versions: span{first: 28}},
	{Path: "logging.options.text.infoBufferSize", kind: quantity, versions: span{first: 30}},
	{Path: "logging.options.text.splitStream", kind: boolean, versions: span{first: 30}},
	{Path: "logging.verbosity", kind: integer, versions: span{first: 28}, rule: notNegative},
	{Path: "logging.vmodule", kind: moduleLevels, versions: span{first: 28}},
	{Path: pathMetrics, fallback: `"127.0.0.1:10249"`, rule: validListener},
	{Path: pathMode, fallback: `"iptables"`, rule: validMode},
	{Path: "nftables.masqueradeAll", kind: boolean, versions: span{first: 29}},
	{Path: "nftables.masqueradeBit", kind: integer, versions: span{first: 29}, fallback: "14", keepsZero: true, rule: between(0, 31)},
	{Path: "nftables.minSyncPeriod", kind: duration, versions: span{first: 29}, fallback: `"1s"`, rule: notNegative},
	{Path: "nftables.syncPeriod", kind: duration, versions: span{first: 29}, fallback: `"30s"`, rule: notNegative},
	{Path: pathNodePorts, kind: list, rule: validNodePortAddresses},
	{Path: "oomScoreAdj", kind: integer, fallback: "-999", keepsZero: true, rule: between(-1000, 1000)},
	{Path: "portRange", rule: validPortRange},
	{Path: "resourceContainer", versions: span{last: 15}, fallback: `"/kube-proxy"`},
	{Path: "showHiddenMetricsForVersion", versions: span{first: 18}, rule: previousMinor},
	{Path: "udpIdleTimeout", kind: duration, versions: span{last: 25}, fallback: `"250ms"`, rule: notNegative},
	{Path: "windowsRunAsService", kind: boolean, versions: span{first: 31}},
	{Path: "winkernel.enableDSR", kind: boolean, versions: span{first: 14}},
	{Path: "winkernel.forwardHealthCheckVip", kind: boolean, versions: span{first: 24}},
	{Path: "winkernel.networkName", versions: span{first: 14}},
	{Path: "winkernel.rootHnsEndpointName", versions: span{first: 24}},
	{Path: "winkernel.sourceVip", versions: span{first: 14}},
}

// Lookup finds a leaf that any version has. Every featureGates.NAME is one; Check judges the name.
func Lookup(path string) (Field, bool) {
	if name, ok := strings.CutPrefix(path, gatePrefix); ok && name != "" && !strings.Contains(name, ".") {
		return Field{Path: path, kind: boolean}, true
	}
	for _, field := range fields {
		if field.Path == path {
			return field, true
		}
	}
	return Field{}, false
}

// IsSection reports whether the path names a mapping of fields, such as "ipvs" or "logging.options".
func IsSection(path string) bool { return hasSection(path, 0) }

func hasSection(path string, minor int) bool {
	for _, field := range fields {
		if strings.HasPrefix(field.Path, path+".") && field.versions.has(minor) {
			return true
		}
	}
	return path == gatesSection
}

// splitPath separates a path's last key from the section that holds it.
func splitPath(path string) (section, key string) {
	dot := strings.LastIndex(path, ".")
	return path[:max(dot, 0)], path[dot+1:]
}

// Paths lists the leaves of every version.
func Paths() []string {
	paths := make([]string, len(fields))
	for i, field := range fields {
		paths[i] = field.Path
	}
	return paths
}
