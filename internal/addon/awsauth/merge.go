package awsauth

import (
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// These are the syntaxes of a setting's Source. A Source has only the text of its own entry, so that a plan stays the
// same when someone else adds an entry.
const (
	itemSyntax = "aws-auth-item"
	// The Source of an absent entry records that the list was empty, or that its key was missing, so that a restore
	// can leave it that way again.
	emptySyntax = "aws-auth-empty"
	noKeySyntax = "aws-auth-no-key"
)

// store is the ConfigMap's data.
type store map[string]string

func storeOf(configMap *corev1.ConfigMap) store {
	data := store{}
	if configMap != nil {
		maps.Copy(data, configMap.Data)
	}
	return data
}

// write changes one entry, and has the parser confirm it.
func (s store) write(l *list, id string, state setting.State) error {
	text, err := l.put(id, state.Value, spellingOf(state))
	if err == nil {
		s[l.key] = text
		s.restoreEmpty(l.section, state.Source)
	}
	return err
}

func spellingOf(state setting.State) string {
	if state.Source.Syntax == itemSyntax {
		return state.Source.Text
	}
	return ""
}

// restoreEmpty is for a list whose last entry has been removed. It restores the text that the list had while it was
// empty, or removes the key if it did not exist.
func (s store) restoreEmpty(section section, source setting.Source) {
	now, err := section.parse(s[section.key])
	if err != nil || len(now.entries) > 0 {
		return
	}
	switch was, err := section.parse(source.Text); {
	case err != nil || was.remarks() != now.remarks():
	case source.Syntax == noKeySyntax:
		delete(s, section.key)
	case source.Syntax == emptySyntax:
		s[section.key] = source.Text
	}
}

// into returns the ConfigMap with the edits made in it, and names the entries that it left alone because
// someone else has changed them. A nil ConfigMap is one that does not, or should not, exist.
func (m *Merge) into(live *corev1.ConfigMap) (*corev1.ConfigMap, []string, error) {
	merged, conflicts, err := mergeEntries(live, m)
	// Check again at write time, because the other admin that the plan relied on may have been removed since.
	if err == nil && !m.Undoes && !m.OtherAdmin && losesLastAdmin(storeOf(live), storeOf(merged), m.Admins) {
		err = errors.New(lastAdminRefusal)
	}
	return merged, conflicts, err
}

func mergeEntries(live *corev1.ConfigMap, merge *Merge) (merged *corev1.ConfigMap, conflicts []string, err error) {
	editor := newEditor(storeOf(live))
	for _, edit := range merge.Entries {
		now, err := editor.Read(edit.Name)
		switch {
		case err != nil || sameValue(now.Value, edit.To.Value):
		case sameValue(now.Value, edit.From.Value):
			err = editor.Write(edit.Name, edit.To)
		default:
			conflicts = append(conflicts, edit.Name)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", edit.Name, err)
		}
	}
	data, err := editor.settle()
	if err != nil {
		return nil, nil, err
	}
	if maps.Equal(data, storeOf(live)) {
		return live, conflicts, nil
	}
	merged = live.DeepCopy()
	if live == nil {
		merged = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: merge.Object.Namespace, Name: Name, Labels: object.OwnLabels()}}
	}
	if len(data)+len(merged.BinaryData) == 0 && object.OnlyOwn(merged) {
		return nil, conflicts, nil // kubetend made it, and nobody else has used it
	}
	merged.Data = data
	return merged, conflicts, nil
}
