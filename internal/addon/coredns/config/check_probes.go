package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/text/corefile"
)

// The kinds of probe.
const (
	Liveness  = "liveness"
	Readiness = "readiness"
)

// UnansweredProbe is the ID of the issue that no plugin answers a probe.
const UnansweredProbe = "probe-without-plugin"

// Probe is one of the container's probes.
type Probe struct {
	Kind string
	// Port is 0 if it is not known.
	Port int
	// Path is empty for a TCP probe.
	Path string
}

func (e *Expanded) unansweredProbes(probes []Probe) []CorefileIssue {
	var issues []CorefileIssue
	for _, probe := range probes {
		probe.Path, _, _ = strings.Cut(probe.Path, "?")
		if probe.Path != "" {
			probe.Path = "/" + strings.TrimPrefix(probe.Path, "/")
		}
		if probe.Port == 0 || e.answers(probe) {
			continue
		}
		fix := "point the probe at the health or ready plugin"
		if i := slices.IndexFunc(endpoints, func(e endpoint) bool { return e.path == probe.Path }); i >= 0 {
			fix = fmt.Sprintf(`declare {name: %s, args: ":%d"} in coreDNS.plugins, or change the probe`, endpoints[i].plugin, probe.Port)
		}
		issues = append(issues, CorefileIssue{
			ID: UnansweredProbe, Subject: probe.Kind, Fatal: true,
			Message: fmt.Sprintf("the %s probe asks :%d%s, which no plugin serves on the pod's address", probe.Kind, probe.Port, probe.Path),
			Fix:     fix,
		})
	}
	return issues
}

func (e *Expanded) answers(probe Probe) bool {
	for _, endpoint := range endpoints {
		if probe.Path != "" && probe.Path != endpoint.path {
			continue
		}
		for _, d := range e.all(endpoint.plugin) {
			host, port, _ := d.listens()
			addr, _ := parseIP(host)
			if port == probe.Port && host != "localhost" && !addr.IsLoopback() || port == 0 && slices.ContainsFunc(d.Args(), corefile.HasVariable) {
				return true
			}
		}
	}
	return probe.Path == "" && probe.Port == e.DNSPort()
}
