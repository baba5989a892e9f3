package helm

import (
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/planner"
)

// Owner is Helm. It implements planner.Owner.
type Owner struct{}

// Amend hands the objects to a release once they are as its chart renders them, or takes them back.
func (Owner) Amend(c *planner.Change) error {
	switch stage := c.Stage; {
	case c.Action == planner.Unadopting:
		stage.HandOver.Add((*OwnFields)(c.Reverses.Fields).Undo()...)
		stage.Final.Add((*Forget)(c.Reverses.Release))
	case c.Action != planner.Adopting:
	case c.Operation.Chart.PrepareOnly:
		stage.HandOver.Add((*OwnFields)(c.Operation.Fields))
		stage.Warn("the fields go to the field manager %s, and a server-side apply by any other would conflict with them; if another installs the release, name it with --field-manager", c.Operation.Fields.To.Name)
		stage.Warn("a failed first install must not uninstall, which would delete these objects: in Flux set install.remediation.retries to 0 and leave remediateLastFailure off; " +
			"in Terraform leave atomic and cleanup_on_fail off; in Argo CD leave prune and Replace off for the first sync")
		stage.Warn("the install will replace the pods with no rehearsal and no proof; use the same chart version and values (--values-out)")
	default:
		// Helm's install would conflict with the fields of any other manager, so those get them afterwards.
		first, last := OwnFields(*c.Operation.Fields), OwnFields(*c.Operation.Fields)
		first.To.Name, last.From.Name, last.From.Operation = helmManager, helmManager, last.To.Operation
		stage.HandOver.Add(&first, (*Install)(c.Operation.Release))
		if last.To != last.From {
			stage.HandOver.Add(&last)
		}
		roll, err := c.ProveAgain(c.Objects)
		if roll != nil {
			stage.HandOver.Add(roll)
		}
		return err
	}
	return nil
}

// Connection is what the steps of an adoption need. Only the command adopt has one.
type Connection struct {
	Helm     Program
	Client   *kube.Client
	Adoption plan.Operation
}

// Owner implements step.Connection.
func (Connection) Owner() string { return "helm" }
