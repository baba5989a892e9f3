package kubeproxy

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

func TestAnUnknownVersionExcusesOnlyDefaults(t *testing.T) {
	running := schema.Config{"ipvs.strictARP": json.RawMessage("true"), "conntrack.maxPerCore": json.RawMessage("7"), "conntrack.min": json.RawMessage("7")}
	c := configuration{FromFile: true, Minor: schema.NewestMinor + 1, Stored: schema.Config{
		"ipvs.strictARP": json.RawMessage("false"), "conntrack.maxPerCore": json.RawMessage("0"), "conntrack.min": json.RawMessage("null"),
	}}
	if got := fmt.Sprint(c.differences(nil, running)); got != "[conntrack.maxPerCore ipvs.strictARP]" {
		t.Errorf("it differs in %s", got)
	}
}
