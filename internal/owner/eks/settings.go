package eks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// amender adds EKS's part to a change.
type amender struct {
	*planner.Change
	// final holds the workload and its file as the stage leaves them.
	final []*unstructured.Unstructured
}

// key returns the journal key for the add-on's holds in EKS, which are kept separately from the holds on its objects.
func (m *amender) key() string { return journal.OwnerKey(m.Addon.Name, Name) }

// configure updates the add-on's version and values in EKS to match the declaration, and returns the holds and
// changes for the journal.
func (m *amender) configure() (setting.Outcome, error) {
	held, known := m.Cluster.Holds[m.key()], m.known()
	wanted := m.Addon.Lifecycle(m.Intent.Spec).Version
	if known.Managed == nil || len(m.Addon.Find(m.Cluster).Roots) == 0 {
		if wanted != "" {
			m.selfManagedVersion(wanted)
		}
		if m.Cluster.AWS.Unknown == nil && known.Managed == nil && len(m.Addon.Find(m.Cluster).Roots) > 0 {
			return setting.Outcome{}, nil // EKS no longer manages it, and has dropped its values
		}
		m.warnWithoutAWS(len(held) > 0)
		return setting.Outcome{Holds: held}, nil
	}
	stored, err := m.open()
	if err != nil {
		return setting.Outcome{}, err
	}
	schema, err := eksapi.ParseSchema(known.Schemas[stored.version])
	if err != nil {
		return setting.Outcome{}, err
	}
	declared := m.declare(*stored, schema)
	if wanted != "" {
		if known.TargetFault != nil {
			return setting.Outcome{}, &setting.Invalid{Path: m.Addon.Field + ".version", Message: known.TargetFault.Error()}
		}
		declared = append(declared, setting.Declared{Name: versionName, Value: object.JSON(known.Target), Permanent: true})
		if known.Target == stored.version {
			m.keepVersion(stored.version)
		}
	}
	outcome, err := setting.Reconcile(stored, new(*stored), declared, held)
	if err != nil {
		return outcome, err
	}
	for _, name := range outcome.Left {
		m.Stage.Note("%s stays in EKS as someone else has since set it", name)
	}
	return outcome, m.addUpdates(stored, outcome)
}

// revert takes back changes of EKS's record.
func (m *amender) revert() (setting.Outcome, error) {
	changes, outcome := m.Undone[m.key()], setting.Outcome{Holds: m.Restored[m.key()]}
	if m.Cluster.AWS.Unknown != nil && len(changes) > 0 {
		m.Stage.Refuse("%s", needsAWS(m.Cluster, "the change went through the add-on API"))
	}
	if m.known().Managed == nil || len(m.Addon.Find(m.Cluster).Roots) == 0 {
		if m.Cluster.AWS.Unknown == nil && slices.ContainsFunc(changes, func(c setting.Change) bool { return c.Name == versionName }) {
			m.Stage.Refuse("EKS no longer manages %s, so its version cannot go back; name the image in %s.workload.image", m.Addon.Name, m.Addon.Field)
		}
		return outcome, nil
	}
	stored, err := m.open()
	if err != nil {
		return outcome, err
	}
	if outcome, err = setting.Revert(stored, changes, m.Cluster.Holds[m.key()]); err != nil {
		return outcome, fmt.Errorf("%s in EKS: %w", m.Addon.Name, err)
	}
	return outcome, m.addUpdates(stored, outcome)
}

func (m *amender) warnWithoutAWS(wentThroughEKS bool) {
	switch {
	case m.Cluster.AWS.Unknown == nil || !m.Stage.HasSteps():
	case wentThroughEKS:
		m.Stage.Warnings = append(m.Stage.Warnings, "the add-on's configurationValues keep the earlier settings; apply again with AWS credentials to bring them along")
	case mayBeManaged(m.Cluster, m.Addon):
		m.Stage.Note("everything is written directly. If EKS manages %s, its next update fails under NONE, erases the change under OVERWRITE, and keeps it under PRESERVE", m.Addon.Name)
	}
}

// open computes the objects as the stage leaves them, into m.final, and returns a draft of what EKS stores.
func (m *amender) open() (*record, error) {
	stored := &record{version: m.known().Managed.Version, values: m.known().Managed.Values, fileName: m.fileName()}
	effects, live := m.Stage.Effects(), map[object.Ref]*unstructured.Unstructured{m.root(): workloadOf(m.Cluster, m.root())}
	refs := []object.Ref{m.root()}
	add := func(configMap *corev1.ConfigMap) {
		if configMap != nil {
			live[object.RefOf(configMap)], refs = object.Manifest(configMap), append(refs, object.RefOf(configMap))
		}
	}
	if file := m.Addon.Workload.EKS.File; file != nil && m.Cluster.ConfigMap(file.ConfigMap) != nil {
		stored.file = m.Cluster.ConfigMap(file.ConfigMap).Data[file.Key]
		add(m.Cluster.ConfigMap(file.ConfigMap))
	}
	for _, change := range effects.Changes {
		if change.Object.Kind == "ConfigMap" && !slices.Contains(refs, change.Object) {
			add(m.Cluster.ConfigMap(change.Object.Name))
			refs = append(refs, change.Object)
		}
	}
	for _, ref := range slices.Compact(refs) {
		final, err := effects.Result(ref, live[ref])
		if err != nil {
			return nil, err
		}
		if final != nil {
			m.final = append(m.final, final)
		}
	}
	return stored, nil
}

// addUpdates adds the steps that make EKS store the version and values in stored.
func (m *amender) addUpdates(stored *record, outcome setting.Outcome) error {
	m.reroute(outcome)
	update, version := &UpdateAddon{Addon: m.Addon.Name, UndoneLast: true}, setting.Change{}
	var names []string
	for _, change := range outcome.Changes {
		if change.Name == versionName {
			version = change
			continue
		}
		update.Edits = append(update.Edits, object.Edit{Path: pathOf(change.Name), From: change.Before.Value, To: change.After})
		names = append(names, strings.TrimPrefix(change.Name, valuesPrefix))
	}
	if len(names) > 0 {
		m.Stage.Note("last, UpdateAddon with PRESERVE changes %s in configurationValues", wording.Some(names))
		update.Fields = m.written()
	}
	// Without nodes an update may never end, and a second could then not begin, so one carries both.
	if len(names) > 0 && (version.Name == "" || !m.Cluster.Empty()) {
		if err := m.addUpdate(update); err != nil {
			return err
		}
		update = &UpdateAddon{Addon: m.Addon.Name, UndoneLast: true}
	}
	if version.Name != "" {
		m.showVersion(text(version.Before.Value), stored.version)
		update.ValuesDigest = eksapi.Digest(stored.values)
		if err := m.changeVersion(update, version); err != nil {
			return err
		}
	}
	if m.Stage.HasSteps() {
		refuseBusy(m.Cluster, m.Stage)
	}
	if err := m.returnFields(); err != nil {
		return err
	}
	m.guardBudget(outcome)
	autoScaling, _ := eksapi.Value(stored.values, object.Path{"autoScaling", "enabled"}) // the values were read before
	if _, scaled := setting.Find(m.Intent.Holds, workload.Replicas); scaled && string(autoScaling) == "true" {
		m.Stage.Refuse("the add-on's own autoScaling would undo the number of replicas; turn that off in its configurationValues, or declare neither replicas nor autoscale")
	}
	if source, fetched := m.known().Schemas[stored.version]; fetched && len(outcome.Changes) > 0 {
		schema, err := eksapi.ParseSchema(source)
		if err != nil {
			return err
		}
		if err := schema.Validate(stored.values); err != nil {
			m.Stage.Refuse("at %s, %v", stored.version, err)
		}
	}
	return nil
}

// written returns the stage's writes so far.
func (m *amender) written() (writes []*step.Write) {
	for _, change := range m.Stage.Effects().NetEdits() {
		if len(change.Edits) > 0 {
			writes = append(writes, &step.Write{Object: change.Object, Edits: change.Edits})
		}
	}
	return writes
}

// addUpdate tells EKS of values that the stage has already written, rolled out and proven. EKS then finds healthy pods
// and nothing to change, and a change that fails never reaches it.
func (m *amender) addUpdate(update *UpdateAddon) error {
	// EKS may replace pods on any update, so they are proven afterwards.
	roll, err := m.proof()
	update.Reprove = m.lastProofOfUndo()
	m.Stage.HandOver.Add(update)
	if roll != nil {
		roll.OldRules = nil // the change of mode is over by now
		m.Stage.HandOver.Add(roll)
	}
	return err
}

// lastProofOfUndo returns the rollout with which an undo of the stage proves the earlier pods, or nil.
func (m *amender) lastProofOfUndo() *step.Roll {
	rolls := step.EffectsOf(m.Stage.Steps().Undo()...).Rolls
	if len(rolls) == 0 {
		return nil
	}
	roll := *rolls[len(rolls)-1]
	roll.OldRules = nil
	return &roll
}

// proof is a rollout that proves the pods as the stage leaves them, or nil where none runs.
func (m *amender) proof() (*step.Roll, error) {
	for _, roll := range slices.Backward(m.Stage.Effects().Rolls) {
		if !roll.CanaryOnly {
			return new(*roll), nil
		}
	}
	if len(podsOf(m.Cluster, m.Addon.Find(m.Cluster))) == 0 {
		return nil, nil
	}
	return m.ProveAgain(m.final)
}

func (m *amender) showVersion(from, to string) {
	m.Stage.Settings = append(m.Stage.Settings, plan.Setting{
		Path: m.Addon.Field + "." + versionName, Route: plan.Hook, Before: object.JSON(from), After: object.JSON(to), Changes: from != to,
	})
}

func (m *amender) known() snapshot.EKSAddon { return m.Cluster.AWS.Addons[m.Addon.Name] }

func (m *amender) root() object.Ref { return m.Addon.Find(m.Cluster).Roots[0] }

// refuseBusy stops a plan that was made from objects that EKS is still changing.
func refuseBusy(c addon.Cluster, stage *plan.Stage) {
	if known := c.AWS.Addons[stage.Addon]; known.Busy {
		stage.Refusals = append(stage.Refusals, fmt.Sprintf("an operation on %s is in progress in EKS (%s); run again when aws eks describe-addon shows it settled", stage.Addon, known.Status))
	}
}

func workloadOf(c addon.Cluster, root object.Ref) *unstructured.Unstructured {
	obj, _, _ := c.Workload(root)
	return object.From(obj)
}

func podsOf(c addon.Cluster, found addon.Installation) []*corev1.Pod {
	if obj, selector, _ := c.Workload(cmp.Or(found.Roots...)); obj != nil {
		return c.PodsOf(selector)
	}
	return nil
}
