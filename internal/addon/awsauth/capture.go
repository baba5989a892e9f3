package awsauth

import (
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/awsauth/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// capture leaves out the roles of nodes, which EKS adds and removes with each node group.
func capture(source addon.Source) (c addon.Captured) {
	data, held, want := storeOf(source.Live.ConfigMap(Name)), setting.ByName(source.Live.Holds[Name]), &v1alpha1.AWSAuth{}
	for _, s := range sections {
		l, err := s.parse(data[s.key])
		if err != nil {
			return addon.Captured{Left: []string{"all of it: " + err.Error()}}
		}
		for _, e := range l.effective() {
			id, only := s.id(e), &v1alpha1.AWSAuth{}
			s.declare(only, e)
			switch faults := schema.Check(only); {
			case slices.Contains(e.Groups, "system:nodes") && held[s.name(id)].Name == "":
			case len(faults) > 0:
				c.Leave("%s, which a declaration may not have: %v", describe(e), faults[0])
			case s == roles && schema.Canonical(id) != id:
				c.Leave("%s, which matches nobody because it has a path", id)
			default:
				s.declare(want, e)
			}
		}
	}
	if string(object.JSON(want)) != "{}" {
		c.Spec.AWSAuth = want
	}
	return c
}

func (s section) declare(want *v1alpha1.AWSAuth, e entry) {
	switch identity := (v1alpha1.Identity{ARN: s.id(e), Username: e.Username, Groups: e.Groups}); s {
	case roles:
		want.Roles = append(want.Roles, identity)
	case users:
		want.Users = append(want.Users, identity)
	default:
		want.Accounts = append(want.Accounts, e.account)
	}
}
