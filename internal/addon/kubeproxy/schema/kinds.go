package schema

import (
	"encoding/json"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// kind is the type of a field's value.
type kind int

const (
	text kind = iota
	boolean
	integer
	number
	duration
	durationOrNanoseconds
	quantity
	list
	moduleLevels
)

var kinds = map[kind]struct{ zero, description string }{
	text:                  {`""`, "a string"},
	boolean:               {"false", "true or false"},
	integer:               {"0", "a whole number of at most 32 bits"},
	number:                {"0", "a number"},
	duration:              {`"0s"`, "a duration with a unit, such as 30s or 1h"},
	durationOrNanoseconds: {`"0s"`, "a duration with a unit, such as 5s"},
	quantity:              {`"0"`, "a quantity, such as 64Ki"},
	list:                  {null, "a list of strings"},
	moduleLevels:          {null, "a list of {filePattern, verbosity}"},
}

type moduleLevel struct {
	FilePattern string `json:"filePattern"`
	Verbosity   uint32 `json:"verbosity"`
}

func (k kind) zero() json.RawMessage { return json.RawMessage(kinds[k].zero) }

// canonical returns the one spelling of a value, or false if the value is not of this kind.
func (k kind) canonical(value json.RawMessage) (json.RawMessage, bool) {
	if isNull(value) {
		return k.zero(), true
	}
	switch k {
	case boolean:
		return recode[bool](value)
	case integer:
		var n float64
		err := json.Unmarshal(value, &n)
		return encode(int64(n)), err == nil && n == math.Trunc(n) && n >= math.MinInt32 && n <= math.MaxInt32
	case number:
		return recode[float32](value)
	case duration, durationOrNanoseconds:
		var d time.Duration
		if k == durationOrNanoseconds && json.Unmarshal(value, &d) == nil {
			return encode(d.String()), true
		}
		d, err := time.ParseDuration(decoded[string](value))
		return encode(d.String()), err == nil
	case quantity:
		return recode[resource.Quantity](value)
	case list:
		return recodeList[string](value)
	case moduleLevels:
		return recodeList[moduleLevel](value)
	default:
		return recode[string](value)
	}
}

func recode[T any](value json.RawMessage) (json.RawMessage, bool) {
	var typed T
	err := json.Unmarshal(value, &typed)
	return encode(typed), err == nil
}

func recodeList[T any](value json.RawMessage) (json.RawMessage, bool) {
	canonical, ok := recode[[]T](value)
	if string(canonical) == "[]" {
		return json.RawMessage(null), ok
	}
	return canonical, ok
}
