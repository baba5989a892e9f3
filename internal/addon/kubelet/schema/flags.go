package schema

import (
	"encoding/json"
	"strings"
)

// Flags returns the kubelet's flags by the top-level field that each overrides.
// It has the ones that operators commonly set.
func Flags() map[string]string {
	return map[string]string{
		"allowedUnsafeSysctls":           "allowed-unsafe-sysctls",
		"cgroupDriver":                   "cgroup-driver",
		"cgroupRoot":                     "cgroup-root",
		"clusterDNS":                     "cluster-dns",
		"clusterDomain":                  "cluster-domain",
		"containerLogMaxFiles":           "container-log-max-files",
		"containerLogMaxSize":            "container-log-max-size",
		"cpuCFSQuota":                    "cpu-cfs-quota",
		"cpuCFSQuotaPeriod":              "cpu-cfs-quota-period",
		"cpuManagerPolicy":               "cpu-manager-policy",
		"enforceNodeAllocatable":         "enforce-node-allocatable",
		"eventBurst":                     "event-burst",
		"eventRecordQPS":                 "event-qps",
		"evictionHard":                   "eviction-hard",
		"evictionMaxPodGracePeriod":      "eviction-max-pod-grace-period",
		"evictionMinimumReclaim":         "eviction-minimum-reclaim",
		"evictionSoft":                   "eviction-soft",
		"evictionSoftGracePeriod":        "eviction-soft-grace-period",
		"failSwapOn":                     "fail-swap-on",
		"featureGates":                   "feature-gates",
		"imageGCHighThresholdPercent":    "image-gc-high-threshold",
		"imageGCLowThresholdPercent":     "image-gc-low-threshold",
		"imageMinimumGCAge":              "minimum-image-ttl-duration",
		"kubeAPIBurst":                   "kube-api-burst",
		"kubeAPIQPS":                     "kube-api-qps",
		"kubeReserved":                   "kube-reserved",
		"maxPods":                        "max-pods",
		"nodeStatusUpdateFrequency":      "node-status-update-frequency",
		"podPidsLimit":                   "pod-max-pids",
		"podsPerCore":                    "pods-per-core",
		"protectKernelDefaults":          "protect-kernel-defaults",
		"readOnlyPort":                   "read-only-port",
		"registryBurst":                  "registry-burst",
		"registryPullQPS":                "registry-qps",
		"resolvConf":                     "resolv-conf",
		"rotateCertificates":             "rotate-certificates",
		"runtimeRequestTimeout":          "runtime-request-timeout",
		"serializeImagePulls":            "serialize-image-pulls",
		"serverTLSBootstrap":             "rotate-server-certificates",
		"streamingConnectionIdleTimeout": "streaming-connection-idle-timeout",
		"systemReserved":                 "system-reserved",
		"tlsCipherSuites":                "tls-cipher-suites",
		"tlsMinVersion":                  "tls-min-version",
		"topologyManagerPolicy":          "topology-manager-policy",
	}
}

// Flag returns the flag that stands for the setting, and the setting's part of its value.
// The parts of one map's keys join with commas.
func (s Setting) Flag() (name, value string, ok bool) {
	name, ok = Flags()[s.Path[0]]
	var items []string
	switch {
	case json.Unmarshal(s.Value, &items) == nil:
		value = strings.Join(items, ",")
	case json.Unmarshal(s.Value, &value) != nil:
		value = string(s.Value)
	}
	switch {
	case name == "eviction-hard" || name == "eviction-soft":
		value = s.Path[1] + "<" + value
	case s.entry:
		value = s.Path[len(s.Path)-1] + "=" + value
	}
	return name, value, ok
}
