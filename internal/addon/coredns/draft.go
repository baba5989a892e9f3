package coredns

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
)

const corefileSyntax = "corefile"

// draft is CoreDNS's objects, being edited.
type draft struct {
	cluster addon.Cluster
	layout  *layout
	// owner is the owner of the Deployment, and fileOwner the owner of the Corefile.
	owner, fileOwner distro.Owner
	hooks            hooks
	// before is nil for a Corefile that does not parse.
	before *config.Expanded
	// written is when its files last changed, if that is known.
	written time.Time

	template workload.Template
	replicas int32
	budget   *policyv1.PodDisruptionBudget
	// configMaps has editable copies, by name, of the mounted ConfigMaps and of the autoscaler's.
	configMaps map[string]*corev1.ConfigMap
	// editors are the open editors, by file. Their text can be newer than configMaps until settle copies it there.
	editors map[place]*config.Editor
	// inFile are the declared settings of the Corefile, whose order decides where a new line goes.
	inFile []config.Setting
	// stock is the Corefile before any edit.
	stock *config.Editor
	// assumed are the blocks that addMissingBlocks has added.
	assumed []string
	// storedRoles are the cluster's, before any edit.
	storedRoles []*rbacv1.ClusterRole
	// target is the image tag that the declared version resolves to. It is set only if kubetend may change the image.
	target string
}

func openDraft(c addon.Cluster) (addon.Draft, error) { return open(c) }

func open(c addon.Cluster) (*draft, error) {
	s := locate(c)
	d := &draft{cluster: c, layout: s, storedRoles: c.ClusterRoles, configMaps: map[string]*corev1.ConfigMap{}, owner: distro.Owner{Name: c.Distribution.Name, Route: plan.Native}}
	d.fileOwner = d.owner
	if s.shape != corefile {
		return d, nil
	}
	life := c.Distribution.DNSLifetime()
	d.owner = c.Distribution.OwnerOf(c.Snapshot, s.deployment, life.EndedBy)
	d.template, d.replicas, d.budget = s.template.Copy(), ptr.Deref(s.deployment.Spec.Replicas, 1), s.budget.DeepCopy()
	for _, name := range append(s.template.ConfigMaps(), s.autoscaler) {
		if configMap := c.ConfigMap(name); configMap != nil {
			d.configMaps[name] = configMap.DeepCopy()
		}
	}
	if err := s.checkFile(c); err != nil {
		return d, err
	}
	d.fileOwner = c.Distribution.OwnerOf(c.Snapshot, d.configMaps[s.source.ConfigMap], life.EndedBy)
	var err error
	if d.before, err = d.expand(); err != nil {
		return d, fmt.Errorf("%w; mend it by hand first", err)
	}
	d.stock, d.editors = config.NewEditor(d.text(s.source)), map[place]*config.Editor{}
	d.written, _ = c.LastWritten(s.template.ConfigMaps()) // the time only stands in for a digest that is not logged
	d.hooks = findHooks(c.Snapshot, s, d.before)
	// Single settings take the place of a held Corefile only once it has been given back, so its original decides
	// where they go.
	if hold, held := setting.Find(c.Holds[Name], config.KindFile); held {
		if original, err := d.before.WithCorefile(config.Text(hold.Original.Value)); err == nil {
			d.stock, d.hooks = config.NewEditor(config.Text(hold.Original.Value)), findHooks(c.Snapshot, s, original)
		}
	}
	return d, nil
}

func (d *draft) expand() (*config.Expanded, error) {
	if err := d.settle(); err != nil {
		return nil, err
	}
	return d.layout.expand(d.template, slices.Collect(maps.Values(d.configMaps)))
}

// Declare implements addon.Draft.
func (d *draft) Declare(spec v1alpha1.Spec) ([]setting.Declared, error) {
	want := spec.CoreDNS
	if want == nil {
		return nil, nil
	}
	var err error
	if d.inFile, err = d.settings(want); err != nil {
		return nil, err
	}
	var declared []setting.Declared
	// The version goes first, so that the other settings find a migrated Corefile.
	if want.Version != "" {
		if declared, err = d.declareVersion(want.Version); err != nil {
			return nil, &setting.Invalid{Path: field + "." + versionField, Message: err.Error()}
		}
	}
	if d.cluster.Stock {
		d.addMissingBlocks()
	}
	for _, s := range d.inFile {
		declared = append(declared, setting.Declared{Name: s.Name, Value: s.Value})
	}
	if want.Workload != nil && want.Workload.Replicas != nil && d.layout.autoscaler != "" {
		return nil, &setting.Invalid{
			Path:    field + "." + workload.Replicas,
			Message: "the cluster's DNS autoscaler would undo workload.replicas within seconds; declare autoscale with equal min and max instead",
		}
	}
	if want.Autoscale != nil {
		declared = append(declared, d.declareAutoscale(*want.Autoscale))
	}
	return append(declared, workload.Settings(want.Workload)...), nil
}

// addMissingBlocks gives a stock Corefile the hand-made blocks that declared plugins name.
func (d *draft) addMissingBlocks() {
	own := map[string]bool{}
	for _, s := range d.inFile {
		switch k := config.ParseName(s.Name); {
		case k.Kind == config.KindZone:
			own[k.Server] = true
		case k.Kind == config.KindPlugin && k.Server != "" && !own[k.Server]:
			own[k.Server], d.assumed = true, append(d.assumed, k.Server)
			_ = d.editor(d.placeOf(s.Name)).Set(config.Name{Kind: config.KindZone, Server: k.Server}.String(), object.JSON([]string{"192.0.2.1"})) // the plugin's own write says why not
		}
	}
}

// Route implements addon.Draft.
func (d *draft) Route(want setting.Declared) plan.Route {
	switch {
	case d.owner.Route == plan.Native && !d.inOwnersHook(want.Name):
		return plan.Native
	case isMigration(want.Name):
		return d.routeOfMigration(want.Name)
	case want.Name == autoscale:
		return d.routeOf(d.cluster.ConfigMap(d.layout.autoscaler), plan.Hook)
	case want.Name == workload.DisruptionBudget:
		if d.layout.budget != nil && d.cluster.Distribution.OwnerOf(d.cluster.Snapshot, d.layout.budget, "").Route != plan.Direct {
			return plan.Native
		}
		return plan.Direct
	case workload.Is(want.Name):
		return d.layout.template.Route(d.cluster, d.layout.deployment, want.Name)
	}
	place := d.placeOf(want.Name)
	if place.kind == inCorefile {
		return d.routeOf(d.cluster.ConfigMap(place.ConfigMap), plan.Direct)
	}
	return d.routeOf(d.cluster.ConfigMap(place.ConfigMap), plan.Hook)
}

// routeOf returns usual, or Native if the ConfigMap is immutable or its owner would revert an edit.
func (d *draft) routeOf(configMap *corev1.ConfigMap, usual plan.Route) plan.Route {
	if configMap != nil && (ptr.Deref(configMap.Immutable, false) || d.cluster.Distribution.OwnerOf(d.cluster.Snapshot, configMap, "").Route != plan.Direct) {
		return plan.Native
	}
	return usual
}

// Read implements setting.Store.
func (d *draft) Read(name string) (setting.State, error) {
	switch {
	case d.layout.shape != corefile:
		return setting.State{}, nil
	case isMigration(name):
		return d.readMigration(name)
	case name == autoscale:
		return d.readAutoscaler(), nil
	case name == workload.Replicas:
		return setting.State{Value: object.JSON(d.replicas)}, nil
	case name == workload.DisruptionBudget:
		return d.readBudget(), nil
	case workload.Is(name):
		return d.template.Read(name)
	}
	return d.get(d.placeOf(name), name)
}

// Write implements setting.Store.
func (d *draft) Write(name string, state setting.State) error {
	switch {
	case d.layout.shape != corefile:
		return errors.New(d.layout.why)
	case isMigration(name):
		return d.writeMigration(name, state)
	case name == autoscale:
		return d.writeAutoscaler(state)
	case name == workload.Replicas:
		return json.Unmarshal(state.Value, &d.replicas)
	case name == workload.DisruptionBudget:
		return d.writeBudget(state.Value)
	case workload.Is(name):
		return d.template.Write(name, state)
	}
	return d.put(d.placeOf(name), name, state)
}

// Same implements setting.Store.
func (*draft) Same(_ string, a, b json.RawMessage) bool { return object.Equal(a, b) }

func (d *draft) editor(p place) *config.Editor {
	if d.editors[p] == nil {
		switch text := d.text(p.Source); p.kind {
		case inCorefile:
			d.editors[p] = config.NewEditor(text)
		case inOverrideFile:
			d.editors[p] = config.NewOverrideEditor(text)
		default:
			d.editors[p] = d.stock.Imported(text)
		}
		d.editors[p].Order(d.inFile)
	}
	return d.editors[p]
}

// settings returns the declared settings of the Corefile.
func (d *draft) settings(spec *v1alpha1.CoreDNS) ([]config.Setting, error) {
	stored := config.Stored{File: d.stock, Holds: d.cluster.Holds[Name]}
	if _, held := setting.Find(stored.Holds, config.KindFile); !held {
		stored.Whole = d.before
	}
	return config.Settings(spec, stored)
}

// settle writes the editors' pending changes into configMaps. Call it before reading a whole file.
func (d *draft) settle() error {
	for p, editor := range d.editors {
		source := p.Source
		text, err := editor.Text()
		if err != nil {
			return fmt.Errorf("ConfigMap %s, key %s: %w", source.ConfigMap, source.Key, err)
		}
		delete(d.editors, p)
		if text != d.text(source) {
			d.setText(source, text)
		}
	}
	return nil
}

func (d *draft) text(source workload.Source) string {
	if configMap := d.configMaps[source.ConfigMap]; configMap != nil {
		return configMap.Data[source.Key]
	}
	return ""
}

// setText stores a file. An empty file is deleted, because old versions of CoreDNS cannot import one. A ConfigMap
// that kubetend created is deleted once it is empty.
func (d *draft) setText(source workload.Source, text string) {
	configMap := d.configMaps[source.ConfigMap]
	if configMap == nil {
		configMap = workload.NewConfigMap(namespace, source.ConfigMap, nil)
		d.configMaps[source.ConfigMap] = configMap
	}
	if configMap.Data == nil {
		configMap.Data = map[string]string{}
	}
	configMap.Data[source.Key] = text
	if text == "" {
		delete(configMap.Data, source.Key)
	}
	if len(configMap.Data)+len(configMap.BinaryData) == 0 && object.OnlyOwn(configMap) {
		delete(d.configMaps, source.ConfigMap)
	}
}
