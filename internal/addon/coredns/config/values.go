package config

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/text/corefile"
)

// DroppedOptions names the options that a plugin loses, or the plugins that a block loses, between two values of its setting.
func DroppedOptions(name string, before, after json.RawMessage) (dropped []string) {
	k, err := parseName(name)
	if err != nil || k.Kind != KindPlugin && k.Kind != KindServer || before == nil || after == nil {
		return nil
	}
	was, _ := k.statement(before) // one that does not parse has no options
	will, _ := k.statement(after)
	for _, option := range was.Body {
		kept := slices.ContainsFunc(will.Body, func(other corefile.Statement) bool { return other.Words[0] == option.Words[0] })
		if !kept && !slices.Contains(dropped, option.Words[0]) {
			dropped = append(dropped, option.Words[0])
		}
	}
	return dropped
}

// afterName returns a directive's one-line form without its name.
func afterName(directive corefile.Statement) string {
	_, rest, _ := strings.Cut(directive.String(), " ")
	return rest
}

func encode[T bool | string | []string](value T) json.RawMessage {
	data, _ := json.Marshal(value) // cannot fail for these types
	return data
}

// same compares values by meaning, since stored JSON may be spaced or escaped differently.
func same(a, b json.RawMessage) bool {
	var textA, textB string
	if json.Unmarshal(a, &textA) == nil && json.Unmarshal(b, &textB) == nil {
		return textA == textB
	}
	var listA, listB []string
	if json.Unmarshal(a, &listA) == nil && json.Unmarshal(b, &listB) == nil {
		return bytes.Equal(encode(listA), encode(listB))
	}
	return bytes.Equal(a, b)
}

func oneLineEach(statements []corefile.Statement) (lines []string) {
	for _, s := range statements {
		lines = append(lines, s.String())
	}
	return lines
}

// Text returns the Corefile that is the value of KindFile.
func Text(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text) // an absent value is an empty file
	return text
}

// BlockValue returns the value of a setting that stands for a whole block with these directives.
func BlockValue(directives ...corefile.Statement) json.RawMessage {
	return LineValue(corefile.Statement{Words: []string{KindServer}, Body: directives})
}

// LineValue returns the value of a setting that stands for one directive.
func LineValue(directive corefile.Statement) json.RawMessage { return encode(afterName(directive)) }

// Forwarding returns the zone that a setting forwards, and where to. It has no targets for any other setting.
func Forwarding(s Setting) (zone string, targets []string) {
	k := ParseName(s.Name)
	forward, err := k.statement(s.Value)
	// With except, the name that would be asked for may not be one that is forwarded.
	hasExcept := slices.ContainsFunc(forward.Body, func(option corefile.Statement) bool { return option.Words[0] == "except" })
	if err != nil || k.Plugin != "forward" || k.Kind == KindOptions || len(forward.Words) < 3 || hasExcept {
		return "", nil
	}
	if zone = corefile.ParseAddress(forward.Words[1]).Zone; zone == "." {
		zone = k.Zone()
	}
	return zone, forward.Words[2:]
}
