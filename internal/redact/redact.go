// Package redact masks credentials in what kubetend prints.
package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Mask stands where a secret was.
const Mask = "REDACTED"

// secretWord ends the name of a field, flag or variable that holds a secret.
const secretWord = `(?:secret|token|passw(?:or)?d|credentials?|(?:api|access|private)[-_]?key|key-data)`

// scalar is a YAML or JSON value, but for a collection.
const scalar = `(?:[|>][-+]?\s+)?(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s,{}\[][^\s,}]*)`

var (
	secretName = regexp.MustCompile(`(?i)` + secretWord + `$`)

	// In each, the first group stays and the rest is masked.
	secretTexts = []*regexp.Regexp{
		// kubeconfig and other YAML or JSON; without the quote or the blank it is host:port or image:tag
		regexp.MustCompile(`(?i)(` + secretWord + `(?:"[ \t]*:[ \t]*|[ \t]*:[ \t]+))` + scalar),
		// the variables of a kubeconfig's exec plugin
		regexp.MustCompile(`(?i)(name: *"?\w*` + secretWord + `"?,?\s+value: *)` + scalar),
		// flags, and variables in a shell string
		regexp.MustCompile(`(?i)(` + secretWord + `=)(?:"[^"\n]*"|'[^'\n]*'|\S+)`),
		regexp.MustCompile(`(?i)(--[a-z-]*(?:token|password|secret) +)[^\s-]\S*`),
		// Corefile options of the etcd, route53, azure, tsig and redis plugins, also in a diff
		regexp.MustCompile(`(?m)((?:^[-+]?|[{;])[ \t]*(?:credentials|aws_access_key|secret|password|api_key|token)[ \t]+)[^\s:{](?:[^\s;]|;\S|[ \t]+[^\s};])*`),
		// PEM private keys
		regexp.MustCompile(`(PRIVATE KEY-----\r?\n)[A-Za-z0-9+/=\s]+`),
	}

	urlPassword = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s,]+@`)
)

// Text masks the credentials in a file, a command line or a log line.
func Text(text string) string {
	for _, pattern := range secretTexts {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			kept := pattern.FindStringSubmatch(match)[1]
			if isSwitch(match[len(kept):]) {
				return match
			}
			return kept + Mask
		})
	}
	return urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
}

// isSwitch tells the value of a field such as automountServiceAccountToken from a secret.
func isSwitch(value string) bool { return value == "true" || value == "false" }

// Value masks the credentials in the JSON value of a named setting.
func Value(name string, value json.RawMessage) json.RawMessage {
	var decoded any
	if kjson.Unmarshal(value, &decoded) != nil {
		return value
	}
	// Plain data always encodes.
	plain, _ := json.Marshal(decoded)
	masked, _ := json.Marshal(walkNamed(name, decoded))
	if bytes.Equal(masked, plain) {
		return value
	}
	return masked
}

// Object masks the credentials in obj, in place, and returns it.
func Object(obj *unstructured.Unstructured) *unstructured.Unstructured {
	walk(obj.Object)
	opaque := []string{"binaryData"}
	if obj.GetKind() == "Secret" {
		opaque = []string{"data", "stringData"}
	}
	for _, field := range opaque {
		values, _ := obj.Object[field].(map[string]any)
		for key := range values {
			values[key] = Mask
		}
	}
	return obj
}

func walkNamed(name string, node any) any {
	if text, _ := node.(string); text != "" && !isSwitch(text) && secretName.MatchString(name) {
		return Mask
	}
	return walk(node)
}

func walk(node any) any {
	switch node := node.(type) {
	case string:
		return Text(node)
	case []any:
		flag := ""
		for i, item := range node {
			node[i], flag = walkNamed(flag, item), ""
			if word, _ := item.(string); strings.HasPrefix(word, "--") && !strings.ContainsAny(word, "= ") {
				flag = word
			}
		}
	case map[string]any:
		variable, _ := node["name"].(string)
		for key, value := range node {
			if key == "value" {
				node[key] = walkNamed(variable, value)
			} else {
				node[key] = walkNamed(key, value)
			}
		}
	}
	return node
}
