package traffic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/program/task"
)

const (
	// queryTimeout is long enough for a probe to resend a query once, which it does after 2 s.
	queryTimeout = 2500 * time.Millisecond
	// outsideTimeout applies to names that CoreDNS must forward to another server.
	outsideTimeout = 3 * time.Second
	retryPause     = 300 * time.Millisecond
	// A check gets more tries after a change than before it, so that one lost packet does not cause an undo.
	triesBefore, triesAfter = 2, 4
	// triesOverTCP is how many new names must fail to show that a name's servers lack TCP. One is not enough, because
	// CoreDNS picks a server at random, and only some may lack it.
	triesOverTCP = 3
	// After maxSilences unanswered queries in a row, the remaining checks on that route fail without being sent.
	maxSilences  = 3
	outsideLanes = 4
	maxTunnels   = 16
)

// Grade ranks the answer to a DNS query. A change must not lower the grade of any check.
type Grade int

// The grades, worst first.
const (
	// Nothing is no reply, SERVFAIL, or a wrong answer.
	Nothing Grade = iota
	Refused
	// Answered is NXDOMAIN, or a name without such records.
	Answered
	Expected
)

// Grades maps the id of a check to its grade. Checks that reached Expected are left out.
type Grades map[string]Grade

func (g Grades) of(id string) Grade {
	if grade, low := g[id]; low {
		return grade
	}
	return Expected
}

// Outcome is how a check ended.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// Unknown means that the check could not be made.
	Unknown Outcome = "inconclusive"
)

// Result is one check from one node.
type Result struct {
	Node     string   `json:"node"`
	Path     Path     `json:"path"`
	Protocol Protocol `json:"protocol"`
	// Subject is the name or the setting that was asked for, where a path has several.
	Subject string  `json:"subject,omitempty"`
	Outcome Outcome `json:"result"`
	Detail  string  `json:"detail,omitempty"`

	grade Grade
	check *check
}

func (r Result) id() string { return checkID(r.Path, r.Protocol, r.Subject) }

func checkID(path Path, protocol Protocol, subject string) string {
	return fmt.Sprint(path, "/", protocol, "/", subject)
}

func (r Result) String() string { return fmt.Sprintf("%s over %s: %s", r.Path, r.Protocol, r.Detail) }

// errServerFailure stands for SERVFAIL, which comes either from the server or, if the server did not reply, from the
// probe itself.
var errServerFailure = errors.New("no answer or SERVFAIL")

// asker sends one query along a check's route.
type asker func(name string, kind uint16) (*dns.Msg, error)

// check is one question along one route.
type check struct {
	// node is the node under test. For a NodePort check, the query is sent from a different node.
	node    string
	path    Path
	subject string
	from    *pod
	route   route
	// judge sends the queries and grades the answer. For a grade below Expected it also says what is wrong.
	judge func(asker) (Grade, string, error)
	// passes is the lowest grade at which the check passes.
	passes Grade
	// essential marks the check whose failure means that the whole route is down.
	essential bool
	// outside marks a check that waits on a server beyond the cluster.
	outside bool
	// forwarded is the name that such a server is asked for. It is empty if the check asks only for new names,
	// or if CoreDNS answers by itself.
	forwarded string
	// quiet marks a check whose failure before a change is normal in some clusters.
	quiet bool
	// outdated reports whether the expected answer no longer matches what the API says. It may be nil.
	outdated func(context.Context) bool
}

// measure runs the checks. A check that is inconclusive or below its wanted grade is repeated, for at most tries
// attempts in all.
func measure(ctx context.Context, client *kube.Client, checks []*check, tries int, wanted func(Result) Grade) []Result {
	return repeat(ctx, client, askAll(ctx, client, checks), tries, wanted)
}

// measureAsItIs runs checks that have no earlier result to compare with. If every check of outside names fails, the
// cause is a missing upstream rather than a lost packet, so those slow checks are not repeated.
func measureAsItIs(ctx context.Context, client *kube.Client, checks []*check) []Result {
	results := askAll(ctx, client, checks)
	hasUpstream := slices.ContainsFunc(results, func(r Result) bool { return r.Path == PathOutside && r.Outcome == Passed })
	return repeat(ctx, client, results, triesBefore, func(r Result) Grade {
		if r.Path == PathOutside && !hasUpstream {
			return Nothing
		}
		return passing(r)
	})
}

func repeat(ctx context.Context, client *kube.Client, results []Result, tries int, wanted func(Result) Grade) []Result {
	for range tries - 1 {
		var again []*check
		var places []int
		for i, result := range results {
			if result.Outcome == Unknown || result.grade < wanted(result) {
				again, places = append(again, result.check), append(places, i)
			}
		}
		if len(again) == 0 || kube.Sleep(ctx, retryPause) != nil {
			break
		}
		for i, result := range askAll(ctx, client, again) {
			if earlier := &results[places[i]]; earlier.Outcome == Unknown || result.Outcome != Unknown && result.grade > earlier.grade {
				*earlier = result
			}
		}
	}
	return results
}

// passing is the grade wanted of a check that has no earlier result.
func passing(r Result) Grade { return r.check.passes }

// lane identifies a group of checks that share one tunnel and therefore run one after the other.
type lane struct {
	from  *pod
	route route
	// number is 0 for the checks that CoreDNS answers by itself. Forwarded checks can be slow, so they are spread
	// over several lanes, numbered from 1.
	number int
}

// askAll runs each check once.
func askAll(ctx context.Context, client *kube.Client, checks []*check) []Result {
	lanes, outside := map[lane][]int{}, map[lane]int{}
	for i, c := range checks {
		key := lane{from: c.from, route: c.route}
		if c.outside {
			outside[key]++
			key.number = 1 + outside[key]%outsideLanes
		}
		lanes[key] = append(lanes[key], i)
	}
	results := make([]Result, len(checks))
	task.Map(slices.Collect(maps.Values(lanes)), maxTunnels, func(places []int) struct{} {
		tunnel := probe.NewTunnel(client, checks[places[0]].from.object)
		defer tunnel.Close()
		var last error
		silences := 0
		for _, i := range places {
			c := checks[i]
			if silences >= maxSilences {
				results[i] = c.result(Nothing, "", last)
				continue
			}
			grade, detail, err := c.run(ctx, tunnel)
			results[i], last = c.result(grade, detail, err), err
			switch {
			case err == nil || c.outside:
				silences = 0
			case c.essential:
				silences = maxSilences
			default:
				silences++
			}
		}
		return struct{}{}
	})
	return results
}

func (c *check) run(ctx context.Context, tunnel *probe.Tunnel) (Grade, string, error) {
	ask := c.asker(ctx, tunnel, c.route.protocol)
	if c.forwarded != "" && c.route.protocol == TCP {
		if err := forwardsOverTCP(c.forwarded, ask, c.asker(ctx, tunnel, UDP)); err != nil {
			ask = func(string, uint16) (*dns.Msg, error) { return nil, err }
		}
	}
	return c.judge(ask)
}

// forwardsOverTCP fails if a name's servers lack TCP. The name itself would not show that reliably, because a cache
// answers it whenever a query over UDP came first.
func forwardsOverTCP(name string, overTCP, overUDP asker) error {
	if _, valid := dns.IsDomainName(newNameBelow(name)); !valid {
		return nil
	}
	askNewName := func(ask asker) error {
		_, err := ask(newNameBelow(name), dns.TypeA)
		return err
	}
	err := askNewName(overTCP)
	// A server may fail every name that it does not know, so the failure counts only if UDP does better.
	if doesBetter := err != nil && askNewName(overUDP) == nil; !doesBetter {
		return nil
	}
	for try := 1; err != nil && try < triesOverTCP; try++ {
		err = askNewName(overTCP)
	}
	return err
}

func (c *check) asker(ctx context.Context, tunnel *probe.Tunnel, protocol Protocol) asker {
	timeout := queryTimeout
	if c.outside {
		timeout = outsideTimeout
	}
	return func(name string, kind uint16) (*dns.Msg, error) {
		reply, err := tunnel.Query(ctx, c.from.port(route{c.route.to, protocol}), name, kind, timeout)
		if err == nil && reply.Rcode == dns.RcodeServerFailure {
			return nil, errServerFailure
		}
		return reply, err
	}
}

func (c *check) result(grade Grade, detail string, err error) Result {
	r := Result{Node: c.node, Path: c.path, Protocol: c.route.protocol, Subject: c.subject, Outcome: Failed, Detail: detail, grade: grade, check: c}
	switch {
	case errors.Is(err, probe.ErrNoReply) || errors.Is(err, errServerFailure):
		r.grade, r.Detail = Nothing, err.Error()
		if c.subject != "" {
			r.Detail += " for " + c.subject
		}
	case err != nil:
		r.grade, r.Outcome, r.Detail = Nothing, Unknown, "the probe on "+c.from.node+" cannot be asked: "+err.Error()
	case grade >= c.passes:
		r.Outcome = Passed
	}
	return r
}

// gradeOf grades a reply whose records are not known beforehand.
func gradeOf(reply *dns.Msg) Grade {
	switch {
	case reply.Rcode == dns.RcodeSuccess && len(reply.Answer) > 0:
		return Expected
	case reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError:
		return Answered
	case reply.Rcode == dns.RcodeRefused:
		return Refused
	}
	return Nothing
}

// describe says what a reply without the wanted record is.
func describe(reply *dns.Msg, name string) string {
	switch {
	case reply.Rcode != dns.RcodeSuccess:
		return dns.RcodeToString[reply.Rcode] + " for " + name
	case len(reply.Answer) == 0:
		return "no record for " + name
	}
	last := reply.Answer[len(reply.Answer)-1]
	return name + " resolves to " + dns.Field(last, dns.NumField(last))
}

// firstUnknown returns an Inconclusive if a check could not be made.
func firstUnknown(results []Result) error {
	if i := slices.IndexFunc(results, func(r Result) bool { return r.Outcome == Unknown }); i >= 0 {
		return inconclusive("%s", results[i].Detail)
	}
	return nil
}

func gradesOf(results []Result) Grades {
	grades := Grades{}
	for _, result := range results {
		if result.grade < Expected {
			grades[result.id()] = result.grade
		}
	}
	return grades
}

// served reports whether an essential check of a path has passed.
func served(results []Result, path Path) bool {
	return slices.ContainsFunc(results, func(r Result) bool { return r.Path == path && r.check.essential && r.Outcome == Passed })
}
