package eks

import (
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/setting"
)

// Name identifies EKS as an owner. It is also the suffix of the journal keys for settings stored in EKS.
const Name = "eks"

// Owner is EKS. It implements planner.Manager.
type Owner struct{}

// Installs implements planner.Manager.
func (Owner) Installs(c addon.Cluster) bool { return onEKS(c) && (c.AWS.Unknown == nil || hosted(c)) }

// Amend implements planner.Owner.
func (Owner) Amend(c *planner.Change) (err error) {
	if c.Addon.Workload == nil || c.Addon.Derived {
		return nil
	}
	m := &amender{Change: c}
	switch c.Action {
	case planner.Configuring:
		m.adviseOnAutoMode()
		return m.record(m.configure)
	case planner.Reverting:
		return m.record(m.revert)
	case planner.Removing, planner.Adopting:
		c.Operation.EKS, err = m.endManagement()
	case planner.Installing, planner.Unadopting:
		c.Operation.EKS, err = c.Reverses.EKS, m.resumeManagement()
	case planner.ManagerInstalling:
		m.install()
	case planner.Uninstalling:
		err = m.uninstall()
	}
	return err
}

func (m *amender) record(change func() (setting.Outcome, error)) error {
	if !onEKS(m.Cluster) {
		return nil
	}
	outcome, err := change()
	m.Record(m.key(), outcome)
	return err
}
