package awsauth

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/kube/object"
)

// section is one of the ConfigMap's three lists.
type section struct {
	// field is its name in the declaration, and key in the ConfigMap.
	field, key string
	// arnKey is empty for accounts, which are plain strings.
	arnKey string
}

var (
	roles    = section{"roles", "mapRoles", "rolearn"}
	users    = section{"users", "mapUsers", "userarn"}
	accounts = section{"accounts", "mapAccounts", ""}
	sections = []section{roles, users, accounts}
)

// name returns the name of the setting for an ARN or account.
func (s section) name(id string) string { return s.field + "[" + id + "]" }

func parseName(name string) (section, string, error) {
	for _, s := range sections {
		if id, ok := strings.CutPrefix(name, s.field+"["); ok {
			return s, strings.TrimSuffix(id, "]"), nil
		}
	}
	return section{}, "", fmt.Errorf("this kubetend does not know the setting %s; upgrade kubetend", name)
}

// mapping is what an IAM identity is in Kubernetes.
type mapping struct {
	Username string   `json:"username,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

// mappingOf decodes a setting's value. An absent entry, like an account, maps to nothing.
func mappingOf(value json.RawMessage) mapping {
	var m mapping
	_ = json.Unmarshal(value, &m) // values come from entry.value
	return m
}

// entry is one item of a list. Its keys match in any case, as they do for the authenticator.
type entry struct {
	RoleARN string `json:"rolearn"`
	UserARN string `json:"userarn"`
	// SSO takes the place of RoleARN, in an authenticator that has that feature on.
	SSO     *struct{} `json:"sso"`
	account string
	mapping
}

// id is the ARN or account that a section's reader sees in the entry, or "".
func (s section) id(e entry) string {
	switch s {
	case roles:
		return e.RoleARN
	case users:
		return e.UserARN
	}
	return e.account
}

// allowed is the value of an account's setting.
const allowed = "allowed"

func (e entry) value() json.RawMessage {
	if e.account != "" {
		return object.JSON(allowed)
	}
	return object.JSON(e.mapping)
}

// sameValue ignores the order of groups.
func sameValue(a, b json.RawMessage) bool {
	x, y := mappingOf(a), mappingOf(b)
	set := func(groups []string) []string { return slices.Compact(slices.Sorted(slices.Values(groups))) }
	return (len(a) == 0) == (len(b) == 0) && x.Username == y.Username && slices.Equal(set(x.Groups), set(y.Groups))
}

func describe(e entry) string {
	return cmp.Or(e.RoleARN, e.UserARN, e.account, "an entry without an ARN")
}
