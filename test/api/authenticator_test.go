package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/authenticator"
)

const awsUser = "arn:aws:iam::111122223333:user/"

func session(role string) string {
	return "arn:aws:sts::111122223333:assumed-role/" + role + "/someone"
}

func (c *awsCluster) storedAuth(t *testing.T) *corev1.ConfigMap {
	live, err := c.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "aws-auth", metav1.GetOptions{})
	awsMust(t, err)
	return live
}

// authIsReadAsDeclared has the real authenticator read what an apply stores, in lists of every style.
func (c *awsCluster) authIsReadAsDeclared(t *testing.T) {
	ask := authenticator.Start(t)
	awkward := []string{"no", "007", "1e3", "a: b", "# c", "{{SessionName}}", "system:node:{{AccountID}}", "~", "- d", "ü", `"e"`, "[f]", "*g", "2001-01-01"}
	want := &v1alpha1.AWSAuth{Accounts: []string{"000000000017"}}
	outsider := "arn:aws:iam::000000000017:user/x"
	admitted := map[string]authenticator.Identity{outsider: {Username: outsider}, session("kept"): {Username: "kept", Groups: []string{"g"}}}
	callers := []string{outsider, session("kept"), session("stranger")}
	for i, text := range awkward {
		name, identity := fmt.Sprint("r", i), authenticator.Identity{Username: text, Groups: []string{text, "second"}}
		want.Roles = append(want.Roles, v1alpha1.Identity{ARN: awsRole + "path/" + name, Username: text, Groups: identity.Groups})
		want.Users = append(want.Users, v1alpha1.Identity{ARN: awsUser + "path/" + name, Username: text, Groups: identity.Groups})
		admitted[session(name)], admitted[awsUser+"path/"+name] = identity, identity
		callers = append(callers, session(name), awsUser+"path/"+name)
	}
	kept := `{"rolearn": "` + awsRole + `kept", "username": "kept", "groups": ["g"]}`
	for _, stored := range []map[string]string{
		{"mapRoles": awsEntry("R0", "first", "g") + awsEntry("kept", "kept", "g") + awsEntry("r0", "last", "g"), "mapUsers": "''", "mapAccounts": "``"},
		{"mapRoles": "[" + kept + "]", "mapUsers": "[]", "mapAccounts": `["111100001111"]`},
		{"mapRoles": "---\r\n# why\r\n  - " + kept + "\r\n", "mapUsers": "null", "mapAccounts": "- 111100001111"},
	} {
		c.setAuth(t, stored)
		c.run(t, awsApply, string(object.JSON(v1alpha1.Spec{AWSAuth: want})), 0, "stored and read back")
		got := ask(c.storedAuth(t).Data, callers...)
		if diff := cmp.Diff(authenticator.Answer{Admitted: admitted}, got); diff != "" {
			t.Errorf("over %q (-declared +read):\n%s", stored, diff)
		}
	}
}

// authFindingsAreTrue wants a finding for just those stored entries that the real authenticator does not read as meant.
func (c *awsCluster) authFindingsAreTrue(t *testing.T) {
	ask := authenticator.Start(t)
	meant := authenticator.Identity{Username: "u", Groups: []string{"g"}}
	for _, tt := range []struct{ key, entry, caller string }{
		{"mapRoles", `rolearn: "` + awsRole + `a", groups: [g]`, session("a")},
		{"mapRoles", `RoleARN: "ARN:AWS:IAM::111122223333:ROLE/A", Groups: [g]`, session("a")},
		{"mapRoles", `rolearn: "arn:aws:iam:::111122223333:role/a", groups: [g]`, session("a")},
		{"mapRoles", `rolearn: "arn:aws:iam:eu-west-1:111122223333:role/a", groups: [g]`, session("a")},
		{"mapRoles", `rolearn: "` + awsRole + `a ", groups: [g]`, session("a")},
		{"mapRoles", `rolearn: "` + awsRole + `*", groups: [g]`, session("a")},
		{"mapRoles", `rolearn: "` + awsRole + `path/a", groups: [g]`, session("a")},
		{"mapRoles", `rolearn: "` + session("a") + `", groups: [g]`, session("a")},
		{"mapRoles", `rolearn: "arn:aws-moon:iam::111122223333:role/a", groups: [g]`, "arn:aws-moon:sts::111122223333:assumed-role/a/s"},
		{"mapRoles", `rolearn: "arn:aws-eusc:iam::111122223333:role/a", groups: [g]`, "arn:aws-eusc:sts::111122223333:assumed-role/a/s"},
		{"mapRoles", `userarn: "` + awsRole + `a", groups: [g]`, session("a")},
		{"mapRoles", `rolearn: "` + awsRole + `a", group: [g]`, session("a")},
		{"mapRoles", `rolearn: "` + awsRole + `a", groups: g`, session("a")},
		{"mapRoles", `rolearn: "` + awsRole + `a", groups: [g], sso: {}`, session("a")},
		{"maproles", `rolearn: "` + awsRole + `a", groups: [g]`, session("a")},
		{"mapUsers", `userarn: "` + awsRole + `a", groups: [g]`, session("a")},
		{"mapUsers", `userarn: "` + awsUser + `path/a", groups: [g]`, awsUser + "path/a"},
		{"mapUsers", `userarn: "arn:aws:iam::111122223333:root", groups: [g]`, "arn:aws:iam::111122223333:root"},
		{"mapUsers", `userarn: "arn:aws:sts::111122223333:federated-user/a", groups: [g]`, "arn:aws:sts::111122223333:federated-user/a"},
		{"mapUsers", `userarn: "arn:aws:iam::111122223333:group/a", groups: [g]`, awsUser + "a"},
	} {
		data := map[string]string{tt.key: "- {username: u, " + tt.entry + "}\n"}
		c.setAuth(t, data)
		works, inspection := cmp.Equal(ask(data, tt.caller).Admitted[tt.caller], meant), c.run(t, "inspect -o json", "", 0, "")
		if strings.Contains(inspection, `"id": "aws-auth-`) == works {
			t.Errorf("%q works: %t, and inspect says:\n%s", data, works, inspection)
		}
	}

	// Of two spellings of a user, the authenticator takes whichever its map yields first.
	data := map[string]string{"mapUsers": "- {userarn: '" + awsUser + "Ann', username: first}\n- {userarn: '" + awsUser + "ann', username: last}\n"}
	seen := map[string]bool{}
	for i := 0; i < 200 && len(seen) < 2; i++ {
		seen[ask(data, awsUser+"ann").Admitted[awsUser+"ann"].Username] = true
	}
	if len(seen) != 2 {
		t.Errorf("the authenticator always takes %v", seen)
	}
	c.setAuth(t, data)
	c.run(t, awsApply, `{awsAuth: {users: [{arn: "`+awsUser+`ann", username: new}]}}`, 2, "two spellings")
}
