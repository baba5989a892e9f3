package kubeproxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/suggest"
)

// Declare implements addon.Draft.
func (d *draft) Declare(spec v1alpha1.Spec) ([]setting.Declared, error) {
	want := spec.KubeProxy
	if want == nil {
		return nil, nil
	}
	config, err := configOf(want)
	if err != nil {
		return nil, invalid("config", err.Error())
	}
	var declared []setting.Declared
	// The version is declared first, because how the other settings are written depends on it.
	if want.Version != "" {
		if declared, err = d.declareVersion(want.Version); err != nil {
			return nil, invalid(versionField, err.Error())
		}
	}
	addPorts(config)
	d.migrating = want.ConfigSource == v1alpha1.ConfigSourceConfigMap
	if d.migrating {
		declared = append(declared, setting.Declared{Name: configSource, Value: object.JSON(want.ConfigSource), Permanent: true})
	}
	// The mode goes first, since it decides which flag some fields have.
	for _, path := range slices.SortedFunc(maps.Keys(config), func(a, b string) int {
		return cmp.Or(strings.Compare(modeFirst(a), modeFirst(b)), strings.Compare(a, b))
	}) {
		declared = append(declared, setting.Declared{Name: configPrefix + path, Value: config[path]})
	}
	for _, path := range want.Unset {
		declared = append(declared, setting.Declared{Name: configPrefix + path})
	}
	minor := cmp.Or(minorOf(d.target), d.minor())
	if want.Workload != nil && want.Workload.Image != "" {
		minor = minorOf(workload.Tag(want.Workload.Image))
	}
	return append(declared, workload.Settings(want.Workload)...), errors.Join(d.checkConfig(config, want.Unset, minor), d.checkUnset(want.Unset))
}

// addPorts adds the default port to an address that has none, because some versions reject a bare address.
func addPorts(config schema.Config) {
	for _, path := range []string{metricsAddress, healthAddress} {
		if host := config.Text(path); net.ParseIP(host) != nil {
			config[path] = object.JSON(listener{host, listenerOf(schema.Effective(nil, 0).Text(path)).port}.String())
		}
	}
}

func modeFirst(path string) string {
	if path == "mode" {
		return ""
	}
	return path
}

func configOf(want *v1alpha1.KubeProxy) (schema.Config, error) {
	if want == nil || want.Config == nil || len(want.Config.Raw) == 0 {
		return schema.Config{}, nil
	}
	return schema.Flatten(want.Config.Raw)
}

func invalid(name, message string) error {
	return &setting.Invalid{Path: field + "." + name, Message: message}
}

// checkConfig validates the declared fields after merging them into the stored configuration.
func (d *draft) checkConfig(config schema.Config, unset []string, minor int) error {
	merged := schema.Config{}
	maps.Copy(merged, d.before.Stored)
	maps.Copy(merged, config)
	maps.DeleteFunc(merged, func(path string, _ json.RawMessage) bool { return slices.Contains(unset, path) })

	var errs []error
	for _, violation := range schema.Check(withoutVariables(merged), minor) {
		maybeValidGate := violation.Kind == schema.UnknownGate && !violation.Fatal
		if _, isDeclared := config[violation.Path]; isDeclared && !maybeValidGate {
			errs = append(errs, invalid(configPrefix+violation.Path, violation.Message+"; "+violation.Fix))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(config)) {
		if why := d.unfit(path, config, merged, minor); why != "" && len(errs) == 0 {
			errs = append(errs, invalid(configPrefix+path, why))
		}
	}
	return errors.Join(errs...)
}

// withoutVariables replaces each $(VAR) with a placeholder address, so that the rest of the value can be checked.
func withoutVariables(config schema.Config) schema.Config {
	plain := maps.Clone(config)
	for path := range config {
		if text := config.Text(path); schema.HasVariable(text) {
			plain[path] = object.JSON(variable.ReplaceAllString(strings.ReplaceAll(text, "[$("+nodeIP+")]", "[2001:db8::1]"), "192.0.2.1"))
		}
	}
	return plain
}

// unfit says why a valid value cannot work where it would be stored, or "".
func (d *draft) unfit(path string, config, merged schema.Config, minor int) string {
	text, inFile := config.Text(path), d.file != nil || d.migrating
	if d.route == plan.Native {
		return ""
	}
	if schema.IsSection(path) {
		return path + " is a section: name the fields in it, or list them under unset"
	}
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		switch {
		case d.cluster.Stock: // the real one may have only flags
		case inFile:
			return fmt.Sprintf("%s: kube-proxy does not expand %s in its file, which all nodes share; use 0.0.0.0 for an address", path, match[0])
		case match[1] != nodeIP && !defines(d.template.Container(), match[1]):
			return fmt.Sprintf("%s: the container has no variable %s; use $(%s) for the node's address", path, match[1], nodeIP)
		}
	}
	if node := d.nodeWithAddress(path, text); node != "" {
		return fmt.Sprintf("%s: %s is the address of node %s alone, and all nodes share this setting; use 0.0.0.0 (or, where kube-proxy has only flags, $(%s))", path, text, node, nodeIP)
	}
	if path == "hostnameOverride" && text != "" && !schema.HasVariable(text) {
		return "hostnameOverride would give every node the same name; leave it to the --hostname-override flag"
	}
	if _, hasFlag := schema.FlagFor(path, schema.Effective(merged, minor).Text("mode"), minor); !inFile && (!hasFlag || strings.HasPrefix(path, "logging.")) {
		return path + ": " + errNeedsFile.Error()
	}
	if line, err := lineOf(d.template); err == nil && strings.HasPrefix(path, "logging.") {
		flags := map[string]string{"logging.verbosity": "v", "logging.format": "logging-format", "logging.vmodule": "vmodule", "logging.flushFrequency": "log-flush-frequency"}
		if _, overridden := line.Get(flags[path]); overridden {
			return fmt.Sprintf("%s would have no effect, since the --%s flag overrides it; remove that flag from the DaemonSet first", path, flags[path])
		}
	}
	return ""
}

func (d *draft) nodeWithAddress(path, text string) string {
	if path != metricsAddress && path != healthAddress && path != "bindAddress" {
		return ""
	}
	ip := net.ParseIP(cmp.Or(listenerOf(text).host, text))
	for _, node := range d.cluster.Nodes {
		if slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool {
			return ip != nil && !ip.IsLoopback() && ip.Equal(net.ParseIP(a.Address))
		}) {
			return node.Name
		}
	}
	return ""
}

// checkUnset catches typos in unset. It rejects an unknown field that resembles a field in the file, unless the file
// has that exact field or kubetend has already unset it.
func (d *draft) checkUnset(unset []string) error {
	var errs []error
	for _, path := range unset {
		_, known := schema.Lookup(path)
		closest, near := suggest.Closest(path, slices.Collect(maps.Keys(d.before.Stored)))
		switch {
		case path == "apiVersion" || path == "kind" || schema.IsSection(path):
			errs = append(errs, invalid("unset", path+" cannot be unset as a whole; name single fields"))
		case !known && d.before.Stored[path] == nil && near && !d.wasUnset(path):
			errs = append(errs, invalid("unset", fmt.Sprintf("unset names %s, which is no field and not in the file; did you mean %s?", path, closest)))
		}
	}
	return errors.Join(errs...)
}

func (d *draft) wasUnset(path string) bool {
	_, held := setting.Find(d.cluster.Holds[Name], configPrefix+path)
	return held
}
