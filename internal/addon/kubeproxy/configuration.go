package kubeproxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/text/cmdline"
	"github.com/kubetend/kubetend/internal/text/yamledit"
)

// configuration is what a kube-proxy is started with. A proof stores it as its expectation.
type configuration struct {
	// Stored holds the fields that the file or the flags set.
	Stored schema.Config `json:"stored"`
	// Flags are all that a kube-proxy without a file gets.
	Flags    []flag `json:"flags,omitempty"`
	FromFile bool   `json:"fromFile"`
	Minor    int    `json:"minor"`
	// Logging lists the logging fields to compare; flags usually override the rest.
	Logging []string `json:"logging,omitempty"`
	// Version is the declared image tag, if any. The version that the process reports must match it.
	Version string `json:"version,omitempty"`
	// SkipHealth is set where the health port failed on every node beforehand.
	SkipHealth bool `json:"skipHealth,omitempty"`
	// HealthCheck is set for a change of mode.
	HealthCheck *healthCheck `json:"healthCheck,omitempty"`
}

// flag is schema.Flag in the form that the journal stores.
type flag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Bare  bool   `json:"bare,omitempty"`
}

func flagsOf(line *cmdline.Line) []schema.Flag {
	var flags []schema.Flag
	for _, f := range line.Flags() {
		flags = append(flags, schema.Flag{Name: f.Name, Value: f.Value, Bare: f.Bare})
	}
	return flags
}

func fromFile(text string, minor int) (configuration, error) {
	document, _, err := yamledit.Get(text, nil)
	if err != nil {
		return configuration{}, err
	}
	var head struct{ APIVersion, Kind string }
	_ = json.Unmarshal(document, &head) // a wrong type reads as missing
	if head.APIVersion != "kubeproxy.config.k8s.io/v1alpha1" || head.Kind != "KubeProxyConfiguration" {
		return configuration{}, errors.New("kube-proxy needs it to say apiVersion: kubeproxy.config.k8s.io/v1alpha1 and kind: KubeProxyConfiguration")
	}
	stored, err := schema.Flatten(document)
	return configuration{Stored: stored, FromFile: true, Minor: minor}, err
}

func fromFlags(flags []schema.Flag, minor int) (configuration, error) {
	stored, _, err := schema.FromFlags(flags)
	c := configuration{Stored: stored, Minor: minor}
	for _, f := range flags {
		c.Flags = append(c.Flags, flag(f))
	}
	return c, err
}

// effective returns the values that the process in pod should report. pod may be nil.
func (c configuration) effective(pod *corev1.Pod) schema.Config {
	if c.FromFile {
		return schema.Effective(c.Stored, c.Minor)
	}
	flags := make([]schema.Flag, len(c.Flags))
	for i, f := range c.Flags {
		flags[i] = schema.Flag{Name: f.Name, Value: expand(f.Value, pod), Bare: f.Bare}
	}
	values, err := schema.EffectiveOfFlags(flags, c.Minor)
	if err != nil {
		return schema.Effective(c.Stored, c.Minor)
	}
	return values
}

func (c configuration) mode() string { return c.effective(nil).Text("mode") }

// differences lists the fields in which a process does not run this configuration.
func (c configuration) differences(pod *corev1.Pod, running schema.Config) []string {
	want := c.effective(pod)
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(running)) {
		_, stored := c.Stored[path]
		switch value, known := want[path]; {
		case path == hostname, strings.HasPrefix(path, "logging.") && !slices.Contains(c.Logging, path):
		case strings.HasPrefix(path, "featureGates.") && !stored:
			paths = append(paths, path)
		case !known || schema.HasVariable(want.Text(path)):
		case c.unknownDefault(path, value):
		case !object.Equal(value, running[path]):
			paths = append(paths, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if strings.HasPrefix(path, "featureGates.") && running[path] == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// unknownDefault reports whether a field is left at its default in a version whose defaults kubetend does not know.
func (c configuration) unknownDefault(path string, effective json.RawMessage) bool {
	stored := string(c.Stored[path])
	literal := (stored == "false" || stored == "0") && stored == string(effective)
	return (c.Minor == 0 || c.Minor > schema.NewestMinor) && isZero(c.Stored[path]) && !literal && path != metricsAddress
}

// comparer returns a function that calls differences for a reading. It caches the result for equal readings, unless
// the flags vary from pod to pod.
func (c configuration) comparer(s *snapshot.Snapshot) func(snapshot.Reading) []string {
	byPod := slices.ContainsFunc(c.Flags, func(f flag) bool { return f.Name != "hostname-override" && variable.MatchString(f.Value) })
	known := map[snapshot.Digest][]string{}
	return func(reading snapshot.Reading) []string {
		paths, ok := known[reading.Digest]
		if !ok || byPod || reading.Digest == (snapshot.Digest{}) {
			paths = c.differences(snapshot.Named(s.Pods, reading.Pod), reading.Values)
			known[reading.Digest] = paths
		}
		return paths
	}
}

func isZero(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`, "0", `"0s"`, "false"}, string(value))
}

var variable = regexp.MustCompile(`\$\(([A-Za-z_][A-Za-z0-9_]*)\)`)

// expand fills in $(VAR) as the kubelet did for pod, where the API shows the value.
func expand(text string, pod *corev1.Pod) string {
	if pod == nil {
		return text
	}
	fields := map[string]string{"status.hostIP": pod.Status.HostIP, "status.podIP": pod.Status.PodIP, "spec.nodeName": pod.Spec.NodeName}
	return variable.ReplaceAllStringFunc(text, func(reference string) string {
		for _, container := range pod.Spec.Containers {
			for _, env := range container.Env {
				switch {
				case "$("+env.Name+")" != reference:
				case env.ValueFrom == nil:
					return env.Value
				case env.ValueFrom.FieldRef != nil && fields[env.ValueFrom.FieldRef.FieldPath] != "":
					return fields[env.ValueFrom.FieldRef.FieldPath]
				}
			}
		}
		return reference
	})
}

// listener is where one of kube-proxy's two servers listens.
type listener struct {
	host string
	port int
}

// listenerOf reads an effective address. Its port is 0 if the server is off.
func listenerOf(address string) listener {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return listener{}
	}
	port, _ := strconv.Atoi(portText)
	return listener{host, port}
}

func (l listener) String() string { return net.JoinHostPort(l.host, strconv.Itoa(l.port)) }

func (l listener) loopback() bool { return net.ParseIP(l.host).IsLoopback() }

// specific reports whether it listens on one address that is not loopback, out of a port-forward's reach.
func (l listener) specific() bool {
	return l.host != "" && !l.loopback() && !net.ParseIP(l.host).IsUnspecified()
}

// sameValue compares two values, ignoring how durations and addresses are spelt, because kubeadm upgrade respells
// them.
func sameValue(path string, a, b json.RawMessage) bool {
	if object.Equal(a, b) {
		return true
	}
	if isZero(a) || isZero(b) || a[0] != '"' || b[0] != '"' {
		return false
	}
	canonical := func(value json.RawMessage) json.RawMessage {
		return schema.Effective(schema.Config{path: value}, 0)[path]
	}
	return canonical(a) != nil && object.Equal(canonical(a), canonical(b))
}

func unreadable(where string, err error) error {
	return fmt.Errorf("%s cannot be read as kube-proxy's configuration: %w; mend it by hand first", where, err)
}
