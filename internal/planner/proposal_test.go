package planner

import (
	"testing"

	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/traffic"
)

func TestConsentToABriefOutageAcceptsNoOther(t *testing.T) {
	brief, lasting := plan.Need{Flag: risk.Outage, Brief: true}, plan.Need{Flag: risk.Outage}
	for name, tt := range map[string]struct {
		needs []plan.Need
		want  bool
	}{
		"no outage": {nil, true},
		"brief":     {[]plan.Need{brief}, false},
		"both":      {[]plan.Need{brief, lasting}, true},
	} {
		p := Proposal{Plan: &plan.Plan{Stages: []plan.Stage{{Needs: tt.needs}}}, Revision: &journal.Revision{Traffic: []*traffic.Plan{{}}}}
		p.Accept("test", []risk.Flag{risk.Outage})
		if p.Revision.AllowOutage != tt.want || p.Revision.Traffic[0].AllowsOutage != tt.want {
			t.Errorf("%s: the steps may lose clients: %t", name, p.Revision.AllowOutage)
		}
	}
}
