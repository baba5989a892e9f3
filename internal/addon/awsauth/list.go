package awsauth

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/addon/awsauth/schema"
)

// list is the text under one key, and the entries that the authenticator reads in it.
type list struct {
	section
	text    string
	entries []entry
	// last maps each lower-cased id to the index of its last entry, which is the one that the authenticator uses.
	last map[string]int
	// root is nil where the text holds no list at all.
	root *yaml.Node
}

const mendByHand = "mend it with kubectl -n kube-system edit configmap " + Name

func (s section) unreadable(cause error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](cause); ok {
		return fmt.Errorf("%s has a %s in the wrong place, so the authenticator reads that entry without its %s", s.key, wrong.Value, cmp.Or(strings.TrimPrefix(wrong.Field, "mapping."), "fields"))
	}
	return fmt.Errorf("%s cannot be read, by the authenticator either: %w", s.key, cause)
}

func (s section) parse(text string) (*list, error) {
	l := &list{section: s, text: text}
	if err := l.read(); err != nil {
		return nil, fmt.Errorf("%w; %s", s.unreadable(err), mendByHand)
	}
	return l, nil
}

func (l *list) read() error {
	err := l.decode()
	l.last = make(map[string]int, len(l.entries))
	for i, e := range l.entries {
		if e.SSO == nil || l.section != roles {
			l.last[strings.ToLower(l.id(e))] = i
		}
	}
	return err
}

func (l *list) decode() error {
	if strings.TrimSpace(l.text) == "" || isPlaceholder(l.text) {
		return nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(l.text), &document); err != nil {
		return err
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return nil
	}
	l.root = document.Content[0]
	if l.root.Kind != yaml.SequenceNode {
		return errors.New("it is not a list")
	}
	if l.section == accounts {
		// Decoding into strings keeps the zeros that an unquoted account starts with.
		var ids []string
		err := l.root.Decode(&ids)
		for _, id := range ids {
			l.entries = append(l.entries, entry{account: id})
		}
		return err
	}
	raw, err := kyaml.YAMLToJSON([]byte(l.text))
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, &l.entries)
}

// isPlaceholder recognises what templates leave where they have no entries.
func isPlaceholder(text string) bool {
	return slices.Contains([]string{"``", `""`, "''", "null", "~"}, strings.TrimSpace(text))
}

// find returns the index of the entry that counts for id, which is the last, or -1.
func (l *list) find(id string) int {
	if i, found := l.last[strings.ToLower(id)]; found {
		return i
	}
	return -1
}

// isRival reports whether a user's entry competes with the last one for the same ARN. The authenticator keeps users by
// their exact spelling but matches them in any case, so of two spellings either may count.
func (l *list) isRival(i int) bool {
	e, last := l.entries[i], l.find(l.id(l.entries[i]))
	return l.section == users && last >= 0 && l.entries[last].UserARN != e.UserARN
}

func (l *list) value(id string) json.RawMessage {
	if i := l.find(id); i >= 0 {
		return l.entries[i].value()
	}
	return nil
}

// effective returns the entries that can match somebody.
func (l *list) effective() []entry {
	var entries []entry
	for i, e := range l.entries {
		if id := l.id(e); id != "" && l.find(id) == i && schema.CanMatch(id) {
			entries = append(entries, e)
		}
	}
	return entries
}

func (l *list) isFlow() bool { return l.root != nil && l.root.Style&yaml.FlowStyle != 0 }
