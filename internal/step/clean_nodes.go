package step

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/program/task"
	"github.com/kubetend/kubetend/internal/text/wording"
)

const cleanedAtOnce = 16

// CleanNodes removes from nodes the rules of a proxy that is gone.
type CleanNodes struct {
	Rules *OldRules `json:"rules"`
	Nodes []string  `json:"nodes"`
	// Replaced names the add-on where another proxy takes over from it. Traffic is then checked after the first node.
	Replaced string          `json:"replaced,omitempty"`
	Timeout  metav1.Duration `json:"timeout"`
}

var _ = Register[CleanNodes]()

// Key implements Step.
func (*CleanNodes) Key() string { return "cleanNodes" }

// Describe implements Step.
func (c *CleanNodes) Describe(e *Effects) {
	c.Rules.describe(e)
	e.RemovesWorkload, e.ChangesService = true, e.ChangesService || c.Replaced != ""
}

// Undo implements Step. A proxy that comes back writes its rules anew.
func (*CleanNodes) Undo() List { return nil }

// Run implements Step. The first node goes alone.
func (c *CleanNodes) Run(ctx context.Context, env *Env) error {
	start, checks := time.Now(), env.Checks(c.Replaced)
	env.Report(Event{Mark: Working, Subject: "cleanup", Detail: "removing the rules from " + wording.Plural(len(c.Nodes), "node")})
	if err := c.clean(ctx, env, c.Nodes[0]); err != nil {
		return fmt.Errorf("cleanup on %s: %w", c.Nodes[0], err)
	}
	paths, err := checks.After(ctx, c.Nodes[0])
	if err != nil {
		return fmt.Errorf("cleanup on %s: %w", c.Nodes[0], err)
	}
	env.ReportPaths("on "+c.Nodes[0], paths, 0)
	cleaned := 1
	for i, fault := range task.Map(c.Nodes[1:], cleanedAtOnce, func(node string) error { return c.clean(ctx, env, node) }) {
		switch {
		case fault == nil:
			cleaned++
		case env.AllowUnproven:
			env.Unproven(fmt.Sprintf("the cleanup on %s: %v", c.Nodes[i+1], fault))
		default:
			return fmt.Errorf("cleanup on %s: %w; to go on without that node, pass %s", c.Nodes[i+1], fault, risk.Unproven)
		}
	}
	env.Report(Event{Mark: Done, Subject: "cleanup", Detail: fmt.Sprintf("no rule is left on %d/%d nodes", cleaned, len(c.Nodes)), Elapsed: time.Since(start)})
	return context.Cause(ctx)
}

func (c *CleanNodes) clean(ctx context.Context, env *Env, node string) (err error) {
	var left []string
	for range removals {
		if err := c.Rules.remove(ctx, env, node, c.Timeout.Duration); err != nil {
			return err
		}
		if left, err = c.Rules.find(ctx, env, node, c.Timeout.Duration); err != nil || len(left) == 0 {
			return err
		}
	}
	return fmt.Errorf("%s stay until the node reboots", strings.Join(left, " and "))
}
