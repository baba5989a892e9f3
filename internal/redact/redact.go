// Package redact masks credentials in what kubetend prints.
package redact

import (
	"encoding/json"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Mask stands where a secret was.
const Mask = "REDACTED"

var (
	secretName = regexp.MustCompile(`(?i)(secret|token|passw(or)?d|credentials?|(api|access|private)[-_]?key)$`)

	secretTexts = []*regexp.Regexp{
		// kubeconfig and other YAML or JSON
		regexp.MustCompile(`(?i)(\b(?:[a-z]+[-_])*(?:token|password|secret|client-key-data)"?[ \t]*:[ \t]*)(?:[|>][-+]?\s+)?(?:"[^"\n]*"|[^\s,}]+)`),
		// flags
		regexp.MustCompile(`(?i)(--[a-z-]*(?:token|password|secret)=)\S+`),
		// Corefile options of the etcd, route53, azure, tsig and redis plugins
		regexp.MustCompile(`(?m)((?:^|[{;])[ \t]*(?:credentials|aws_access_key|secret|password|api_key|token)[ \t]+)[^\s:][^\n;}]*`),
		// PEM private keys
		regexp.MustCompile(`(PRIVATE KEY-----\n)[A-Za-z0-9+/=\s]+`),
	}

	urlPassword = regexp.MustCompile(`(://[^/\s:@]+:)[^/\s@]+@`)
)

// Text masks the credentials in a file, a command line or a log line.
func Text(text string) string {
	for _, pattern := range secretTexts {
		text = pattern.ReplaceAllString(text, "${1}"+Mask)
	}
	return urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
}

// Value masks the credentials in the JSON value of a named setting.
func Value(name string, value json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(value, &text) != nil || text == "" {
		return value
	}
	masked := Text(text)
	if secretName.MatchString(name) {
		masked = Mask
	}
	if masked == text {
		return value
	}
	encoded, _ := json.Marshal(masked) // a string always encodes
	return encoded
}

// Object masks the credentials in obj, in place, and returns it.
func Object(obj *unstructured.Unstructured) *unstructured.Unstructured {
	walk(obj.Object)
	if binary, ok := obj.Object["binaryData"].(map[string]any); ok {
		for key := range binary {
			binary[key] = Mask
		}
	}
	return obj
}

func walk(node any) any {
	switch node := node.(type) {
	case string:
		return Text(node)
	case []any:
		for i, item := range node {
			node[i] = walk(item)
		}
	case map[string]any:
		variable, _ := node["name"].(string)
		for key, value := range node {
			_, isText := value.(string)
			if isText && (secretName.MatchString(key) || key == "value" && secretName.MatchString(variable)) {
				node[key] = Mask
			} else {
				node[key] = walk(value)
			}
		}
	}
	return node
}
