package coredns

import (
	"strings"
	"testing"
)

func TestChartGetsAPortForABarePrometheus(t *testing.T) {
	if values := serverValues(".:53 {\n    prometheus\n}\n"); !strings.Contains(values, "parameters: localhost:9153") {
		t.Errorf("the chart would render port 0 from:\n%s", values)
	}
}
