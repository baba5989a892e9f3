package kubeproxy

import (
	"encoding/json"
	"strings"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/yamledit"
)

const fileSyntax = "yaml"

// draft is kube-proxy's pod template and configuration file, being edited.
type draft struct {
	cluster addon.Cluster
	layout  *layout
	// route is the route for configuration settings, and owner is the owner that determines that route.
	route plan.Route
	owner distro.Owner
	// before is the configuration before the change. beforeKnown is false if it cannot be read through the API.
	before      configuration
	beforeKnown bool

	template workload.Template
	// file is nil while kube-proxy has only flags.
	file *string
	// migrating is set once the declaration is known to ask for a file.
	migrating bool
	// target is the image tag that the declared version resolves to.
	target string
}

func openDraft(c addon.Cluster) (addon.Draft, error) {
	var drafts []*draft
	for _, pool := range poolsOf(c) {
		d, err := open(pool)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, d)
	}
	if len(drafts) == 1 {
		return drafts[0], nil
	}
	return &poolDrafts{drafts, setting.ByName(c.Holds[Name]), map[string][]*draft{}}, nil
}

func open(c addon.Cluster) (*draft, error) {
	d := &draft{cluster: c, layout: locate(c)}
	d.route, d.owner = d.layout.routeOf(c)
	if d.layout.template.PodTemplateSpec == nil {
		return d, nil
	}
	d.template = d.layout.template.Copy()
	line, err := lineOf(d.template)
	if err != nil {
		return d, nil //nolint:nilerr // the layout is opaque, and says so
	}
	switch _, readsFile := line.Get("config"); {
	case d.layout.overlay != nil:
		d.file = new(d.layout.overlay.Data[overlayKey])
	case d.layout.shape == configFile:
		text, err := d.layout.file(c)
		if err != nil {
			return d, err
		}
		d.file = &text
	case readsFile && d.layout.shape != flagsOnly || line.HidesFlags():
		return d, nil
	}
	if d.before, err = d.configuration(); err != nil {
		return d, unreadable(d.layout.location(), err)
	}
	d.beforeKnown = true
	return d, nil
}

// routeOf picks the route of the configuration from its shape and its owners.
func (s *layout) routeOf(c addon.Cluster) (plan.Route, distro.Owner) {
	if s.shape != configFile && s.shape != flagsOnly {
		return plan.Native, distro.Owner{Name: c.Distribution.Name, Route: plan.Native}
	}
	endedBy := c.Distribution.ProxyLifetime().EndedBy
	owner := c.Distribution.OwnerOf(c.Snapshot, s.set, endedBy)
	immutable := false
	if s.configMap != nil {
		immutable = s.configMap.Immutable != nil && *s.configMap.Immutable
		if fileOwner := c.Distribution.OwnerOf(c.Snapshot, s.configMap, endedBy); fileOwner.Outranks(owner, c.Distribution) {
			owner = fileOwner
		}
	}
	switch {
	case owner.Route == plan.Native || owner.Route == plan.Direct && !immutable && s.overlay == nil:
		return owner.Route, owner
	case s.takesOverlay(c):
		return plan.Overlay, owner
	}
	return plan.Native, owner
}

func (d *draft) minor() int { return minorOf(versionOf(d.cluster, d.template)) }

// configuration returns the configuration with the edits made so far.
func (d *draft) configuration() (configuration, error) {
	if d.file != nil {
		return fromFile(*d.file, d.minor())
	}
	line, err := lineOf(d.template)
	if err != nil {
		return configuration{}, err
	}
	return fromFlags(flagsOf(line), d.minor())
}

// Route implements addon.Draft.
func (d *draft) Route(want setting.Declared) plan.Route {
	path, isConfig := strings.CutPrefix(want.Name, configPrefix)
	switch {
	case workload.Is(want.Name) && (d.layout.shape == configFile || d.layout.shape == flagsOnly):
		return d.layout.template.Route(d.cluster, d.layout.set, want.Name)
	case d.route == plan.Overlay && isConfig && d.file == nil && !d.migrating && !d.overridable(path, want.Value):
		return plan.Native
	}
	return d.route
}

// Read implements setting.Store.
func (d *draft) Read(name string) (setting.State, error) {
	path := strings.TrimPrefix(name, configPrefix)
	minor, isObsolete := obsoleteMinor(name)
	switch {
	case workload.Is(name) && d.template.PodTemplateSpec != nil:
		return d.template.Read(name)
	case !d.beforeKnown:
		return setting.State{}, nil
	case isObsolete:
		return d.readObsolete(minor)
	case name == configSource && d.file != nil:
		return setting.State{Value: object.JSON("ConfigMap")}, nil
	case name == configSource:
		return setting.State{Source: d.commandSource()}, nil
	case d.file == nil:
		now, err := d.configuration()
		return setting.State{Value: now.Stored[path], Source: d.commandSource()}, err
	}
	value, _, err := yamledit.Get(*d.file, strings.Split(path, "."))
	return setting.State{Value: value, Source: setting.Source{Syntax: fileSyntax, Text: *d.file}}, err
}

// Write implements setting.Store.
func (d *draft) Write(name string, state setting.State) error {
	state, known := stateIn(d.pool(), state)
	if !known {
		return nil
	}
	path := strings.TrimPrefix(name, configPrefix)
	minor, isObsolete := obsoleteMinor(name)
	switch {
	case workload.Is(name):
		return d.template.Write(name, state)
	case isObsolete && state.Value == nil:
		return d.dropObsolete(minor)
	case isObsolete:
		return d.restoreObsolete(minor, state.Source)
	case name == configSource && state.Value != nil:
		return d.migrate()
	case name == configSource:
		return d.unmigrate(state.Source)
	case d.file == nil:
		return d.writeFlag(path, state)
	}
	text, err := writeField(*d.file, path, state)
	if err == nil {
		d.file = &text
	}
	return err
}

func writeField(text, path string, state setting.State) (string, error) {
	keys := strings.Split(path, ".")
	switch {
	case state.Source.Syntax == fileSyntax:
		return yamledit.Restore(text, state.Source.Text, keys)
	case state.Value == nil:
		return yamledit.Delete(text, keys)
	}
	return yamledit.Set(text, keys, state.Value)
}

// Same implements setting.Store.
func (d *draft) Same(name string, a, b json.RawMessage) bool {
	path, isConfig := strings.CutPrefix(name, configPrefix)
	if !isConfig {
		return object.Equal(a, b)
	}
	// A flag cannot express null or an empty string, so both mean the same as an absent flag.
	if noFlag := func(v json.RawMessage) bool { return v == nil || string(v) == "null" || string(v) == `""` }; d.file == nil && noFlag(a) && noFlag(b) {
		return true
	}
	return sameValue(path, a, b)
}

// declaredConfig returns the config settings by field path. An unset field has no value.
func declaredConfig(declared []setting.Declared) schema.Config {
	config := schema.Config{}
	for _, want := range declared {
		if path, ok := strings.CutPrefix(want.Name, configPrefix); ok {
			config[path] = want.Value
		}
	}
	return config
}

// modeOf returns the mode that a process runs or else the stored one, or "".
func modeOf(c addon.Cluster) string {
	for _, reading := range c.Readings[Name] {
		if reading.Values != nil {
			return schema.Config(reading.Values).Text("mode")
		}
	}
	if d, err := open(poolsOf(c)[0]); err == nil && d.beforeKnown {
		return d.before.mode()
	}
	return ""
}
