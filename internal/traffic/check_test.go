package traffic

import (
	"testing"

	"github.com/miekg/dns"

	"github.com/kubetend/kubetend/internal/kube/probe"
)

// inTurn returns an asker whose queries end with the given errors, one after the other, and then begin again.
func inTurn(errs ...error) asker {
	asked := -1
	return func(string, uint16) (*dns.Msg, error) {
		asked++
		return new(dns.Msg), errs[asked%len(errs)]
	}
}

func TestOnlyServersWithoutTCPFailOverTCP(t *testing.T) {
	for name, tt := range map[string]struct {
		overTCP, overUDP asker
		wantFailure      bool
	}{
		"both work":                    {inTurn(nil), inTurn(nil), false},
		"TCP is refused":               {inTurn(errServerFailure), inTurn(nil), true},
		"TCP is dropped":               {inTurn(probe.ErrNoReply), inTurn(nil), true},
		"one server of two drops TCP":  {inTurn(probe.ErrNoReply, probe.ErrNoReply, nil), inTurn(nil), false},
		"unknown names get a SERVFAIL": {inTurn(errServerFailure), inTurn(errServerFailure), false},
		"unknown names get no reply":   {inTurn(probe.ErrNoReply), inTurn(probe.ErrNoReply), false},
	} {
		if err := forwardsOverTCP("www.lab.example", tt.overTCP, tt.overUDP); (err != nil) != tt.wantFailure {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTCPIsCheckedForTheNameThatIsForwarded(t *testing.T) {
	q := Questions{
		Hosts:   []Host{{Name: "db.example", IP: "192.0.2.1"}},
		Aliases: []Alias{{Name: "old.example", Target: "new.example"}, {Name: "store.example", Target: "db.example"}},
	}
	for name, want := range map[string]string{"www.example": "www.example", "DB.example.": "", "old.example": "new.example", "store.example": ""} {
		q.Resolve = []string{name}
		if got := (&nameChecks{from: &pod{}}).resolve(q)[1].forwarded; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
