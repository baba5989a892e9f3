package declaration

import "testing"

func TestLifecycleOfEveryAddon(t *testing.T) {
	for _, addon := range []string{"kubeProxy", "coreDNS", "vpcCNI"} {
		for _, section := range []string{"{state: Absent}", "{state: Present, version: cluster}", "{version: v1.34.3-eksbuild.2}", "{version: 1.12.1}"} {
			wantResolved(t, header+"  "+addon+": "+section, "", addon+": "+section)
		}
		for section, want := range map[string]string{
			"{state: absent}":   "f:4: " + addon + `.state: unknown state "absent"`,
			"{version: latest}": "is not a version",
			"{version: v1.34}":  "all three numbers",
			"{state: Absent, version: cluster, workload: {priorityClassName: high}}": "cannot go with version, workload",
			"{version: cluster, workload: {image: example.test/a:1}}":                "conflicts with " + addon + ".workload.image",
			"": "no value, which is ambiguous",
		} {
			wantRefused(t, header+"  "+addon+": "+section, want)
		}
	}
}

func TestVPCCNIRefusals(t *testing.T) {
	for section, want := range map[string]string{
		"{env: {WARM IP: '1'}}":              "f:4: vpcCNI.env.WARM IP: is not a variable's name",
		"{env: {WARM_IP_TARGET: 1}}":         "expected a string; quote it",
		"{workload: {replicas: 2}}":          "does not apply to the VPC CNI",
		"{workload: {nodeSelector: {a: /}}}": "the API server would refuse it",
	} {
		wantRefused(t, header+"  vpcCNI: "+section, want)
	}
}
