package api_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/test/authenticator"
	"github.com/kubetend/kubetend/test/testenv"
)

const (
	awsRole  = "arn:aws:iam::111122223333:role/"
	awsApply = "apply --yes -f -"
	awsOps   = `{awsAuth: {roles: [{arn: "` + awsRole + `team/ops", username: ops, groups: [ops]}], accounts: ["000000000017"]}}`
)

func awsEntry(role, username, group string) string {
	return fmt.Sprintf("- rolearn: %s%s\n  username: %s\n  groups: [%q]\n", awsRole, role, username, group)
}

func (c *awsCluster) setAuth(t *testing.T, data map[string]string) {
	c.forget(t)
	configMaps := c.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	if err := configMaps.Delete(t.Context(), "aws-auth", metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		awsMust(t, err)
	}
	if data != nil {
		_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "aws-auth"}, Data: data}, metav1.CreateOptions{})
		awsMust(t, err)
	}
}

func (c *awsCluster) wantAuth(t *testing.T, want map[string]string) {
	t.Helper()
	got, err := c.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "aws-auth", metav1.GetOptions{})
	if apierrors.IsNotFound(err) != (want == nil) || !maps.Equal(got.Data, want) {
		t.Fatalf("aws-auth holds %q, want %q: %v", got.Data, want, err)
	}
}

// addRole is what a new node group does.
func (c *awsCluster) addRole(t *testing.T, entry string) {
	configMaps := c.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	live, err := configMaps.Get(context.Background(), "aws-auth", metav1.GetOptions{})
	if err == nil {
		live.Data["mapRoles"] += entry
		_, err = configMaps.Update(context.Background(), live, metav1.UpdateOptions{})
	}
	if err != nil {
		t.Error(err)
	}
}

func (c *awsCluster) authCorpus(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Corpus(t), "aws-auth", "*.yaml"))
	if len(files) == 0 {
		t.Fatal("the corpus has no aws-auth")
	}
	ask := authenticator.Start(t)
	for _, file := range files {
		text, err := os.ReadFile(file)
		awsMust(t, err)
		var configMap corev1.ConfigMap
		if yaml.Unmarshal(text, &configMap) != nil {
			c.run(t, "plan -f - --from "+file, awsOps, 2, "ConfigMap aws-auth") // no API server takes it either
			continue
		}
		c.setAuth(t, configMap.Data)
		c.run(t, awsApply, awsOps, 0, "+ roles["+awsRole+"ops]")
		c.run(t, "verify", "", 0, "")
		if stored := c.storedAuth(t).Data; ask(stored, session("ops")).Admitted[session("ops")].Username != "ops" {
			t.Errorf("%s: the authenticator does not find the role in %q", file, stored)
		}
		c.run(t, awsApply, "{awsAuth: {}}", 0, "- roles[")
		c.wantAuth(t, configMap.Data)
	}
}

func (c *awsCluster) authOtherWriters(t *testing.T) {
	c.setAuth(t, nil)
	c.run(t, awsApply+" --allow-unproven", awsOps, 0, "creates ConfigMap aws-auth")
	c.run(t, "rollback --yes", "", 0, "")
	c.wantAuth(t, nil)

	want := awsEntry("first", "first", "system:nodes")
	c.setAuth(t, map[string]string{"mapRoles": want})
	added := make(chan string, 8)
	writes := 0
	c.before.Store(new(func(r *http.Request) {
		if r.Method != http.MethodPut || !strings.HasSuffix(r.URL.Path, "/aws-auth") {
			return
		}
		// Another writer gets in between plan and write, between read and write, and ahead of the rollback.
		writes++
		if writes != 3 && writes < 5 {
			entry := awsEntry(fmt.Sprint("nodes-", writes), "node", "system:nodes")
			c.addRole(t, entry)
			added <- entry
		}
	}))
	c.run(t, awsApply, awsOps, 0, filepath.Join(c.state, "kubetend", "backups"))
	c.run(t, "rollback --yes", "", 0, "")
	for range 3 {
		want += <-added
	}
	c.wantAuth(t, map[string]string{"mapRoles": want})

	backups, _ := filepath.Glob(filepath.Join(c.state, "kubetend", "backups", "*"))
	for _, file := range backups {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v", file, err)
		}
	}

	// A writer that reverts the change before it is read back makes it fail, and keeps its own entry.
	c.forget(t)
	written := false
	c.before.Store(new(func(r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/aws-auth"):
		case r.Method == http.MethodPut && !r.URL.Query().Has("dryRun"):
			written = true
		case written:
			c.before.Store(nil)
			patch := []byte(`{"data":{"mapAccounts":null}}`)
			if _, err := c.CoreV1().ConfigMaps(metav1.NamespaceSystem).Patch(r.Context(), "aws-auth", "application/merge-patch+json", patch, metav1.PatchOptions{}); err != nil {
				t.Error(err)
			}
			c.addRole(t, awsEntry("late", "node", "system:nodes"))
		}
	}))
	c.run(t, awsApply, awsOps, 1, "did not keep")
	c.wantAuth(t, map[string]string{"mapRoles": want + awsEntry("late", "node", "system:nodes")})
}

func (c *awsCluster) authLockOuts(t *testing.T) {
	data := map[string]string{"mapRoles": awsEntry("nodes", "nodes", "system:nodes") + awsEntry("admin", "admin", "system:masters")}
	c.setAuth(t, data)
	c.as("creator")
	c.run(t, awsApply, declareRole("creator", "viewers"), 2, "which is you")
	c.run(t, awsApply, declareRole("creator", "viewers"), 2, "EKS access entry")
	c.run(t, awsApply, declareRole("nodes", "viewers"), 2, "by which nodes join")
	c.as("nodes")
	c.run(t, awsApply, declareRole("admin", "viewers"), 2, "without an admin")
	c.as("creator")
	t.Setenv("XDG_STATE_HOME", c.kubeconfig)
	c.run(t, awsApply, declareRole("second", "system:masters"), 2, "cannot write the local backup")
	t.Setenv("XDG_STATE_HOME", c.state)
	c.wantAuth(t, data)

	c.run(t, awsApply, declareRole("second", "system:masters"), 0, "backup")
	c.as("second")
	c.run(t, "rollback --yes", "", 2, "which is you")
	c.as("admin")
	c.run(t, "rollback --yes", "", 0, "")
	c.wantAuth(t, data)
}

// authFirstAdmin has the cluster's creator, who needs no entry, take back the first admin that they added.
func (c *awsCluster) authFirstAdmin(t *testing.T) {
	data := map[string]string{"mapRoles": awsEntry("nodes", "nodes", "system:nodes")}
	c.setAuth(t, data)
	c.as("creator")
	c.run(t, awsApply, declareRole("admin", "system:masters"), 0, "")
	c.run(t, "rollback --yes", "", 0, "")
	c.wantAuth(t, data)
}

func (c *awsCluster) as(role string) {
	c.before.Store(new(func(r *http.Request) {
		r.Header.Set("Impersonate-User", role)
		r.Header.Set("Impersonate-Group", "system:masters")
		r.Header.Set("Impersonate-Extra-Arn", session(role))
	}))
}

func declareRole(role, group string) string {
	return fmt.Sprintf(`{awsAuth: {roles: [{arn: "%s%s", username: %[2]s, groups: [%q]}]}}`, awsRole, role, group)
}
