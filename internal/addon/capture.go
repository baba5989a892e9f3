package addon

import (
	"fmt"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// Source is what a declaration is captured from.
type Source struct {
	Live Cluster
	// Stock has the add-on's baseline, if there is one.
	Stock Cluster
	// InForce is the declaration that kubetend last applied. What it holds is captured even where it is as in stock,
	// because a setting that is left out would be given back.
	InForce v1alpha1.Spec
	// OwnImage is set if the stock image is known, so that another one is somebody's choice.
	OwnImage bool
}

// Captured is one add-on's section of a declaration.
type Captured struct {
	Spec v1alpha1.Spec
	// Left says what the declaration does not express.
	Left []string
	// Covered are the paths of the differences from the baseline that Spec or Left accounts for. A file's is its
	// ConfigMap's key.
	Covered []string
}

// Leave notes something that the declaration does not express.
func (c *Captured) Leave(format string, args ...any) {
	c.Left = append(c.Left, fmt.Sprintf(format, args...))
}

// Takes reports whether a setting may go into the declaration. One that holds a secret is noted instead.
func (c *Captured) Takes(s setting.Declared) bool {
	secret := string(redact.Value(s.Name, s.Value)) != string(s.Value)
	if secret {
		c.Leave("%s, which holds a secret", s.Name)
	}
	return !secret
}
