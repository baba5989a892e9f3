package schema

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Parse turns command-line text into JSON of the field's type, and "null" into null.
// Lists are written a,b or [a, b]. Whether the value is allowed is for Check to say.
func (f Field) Parse(input string) (json.RawMessage, error) {
	if input == null {
		return json.RawMessage(null), nil
	}
	value := f.kind.parse(input)
	if _, ok := f.kind.canonical(value); !ok || value == nil {
		return nil, fmt.Errorf("%s cannot be %q; give %s", f.Path, input, kinds[f.kind].description)
	}
	return value, nil
}

// parse returns nil for text that cannot be of this kind.
func (k kind) parse(input string) json.RawMessage {
	switch k {
	case boolean:
		if b, err := strconv.ParseBool(input); err == nil {
			return encode(b)
		}
	case integer, number:
		if n, err := strconv.ParseFloat(input, 64); err == nil {
			return encode(n)
		}
	case list:
		return encode(splitList(input))
	case moduleLevels:
		return parseModuleLevels(input)
	default:
		return encode(input)
	}
	return nil
}

func splitList(input string) []string {
	input = strings.TrimSpace(input)
	if strings.HasPrefix(input, "[") && strings.HasSuffix(input, "]") {
		input = strings.TrimSpace(input[1 : len(input)-1])
	}
	items := []string{}
	if input == "" {
		return items
	}
	for item := range strings.SplitSeq(input, ",") {
		items = append(items, strings.Trim(item, ` "'`))
	}
	return items
}

// parseModuleLevels reads JSON, or pattern=level pairs as --vmodule takes them.
func parseModuleLevels(input string) json.RawMessage {
	levels := []moduleLevel{}
	if json.Unmarshal([]byte(input), &levels) == nil {
		return encode(levels)
	}
	for _, item := range splitList(input) {
		pattern, level, _ := strings.Cut(item, "=")
		verbosity, err := strconv.ParseUint(level, 10, 31)
		if err != nil {
			return nil
		}
		levels = append(levels, moduleLevel{pattern, uint32(verbosity)})
	}
	return encode(levels)
}
