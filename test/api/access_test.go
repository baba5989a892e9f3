package api_test

import (
	"context"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/internal/kube"
)

var viewed = []string{"nodes", "pods", "configmaps", "services", "daemonsets", "deployments", "poddisruptionbudgets"}

// reader makes a user who may read the given resources and write none, and returns the flag to act as that user.
func (c *cluster) reader(name string, resources ...string) string {
	c.Helper()
	meta, rbac := metav1.ObjectMeta{Name: name}, c.client.RbacV1()
	must(rbac.ClusterRoles().Create(c.Context(), &rbacv1.ClusterRole{
		ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get", "list"}, APIGroups: []string{"*"}, Resources: resources}},
	}, metav1.CreateOptions{}))(c)
	must(rbac.ClusterRoleBindings().Create(c.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	}, metav1.CreateOptions{}))(c)

	// The authorizer learns of a binding a moment after it is stored.
	config := rest.CopyConfig(c.server.Config)
	config.Impersonate.UserName = name
	user := must(kube.Connect(config))(c)
	c.check(wait.PollUntilContextTimeout(c.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		lacking, err := user.Lacking(ctx, []kube.Permission{{Verb: "list", Resource: resources[0]}})
		return len(lacking) == 0, err
	}))
	return "--as=" + name
}

func missingPermissions(c *cluster) {
	output := c.writesNothing(2, "apply", "--yes", "--set", openMetrics, c.reader("auditor", "*"))
	c.says(output, "you may not", "update configmaps kube-proxy in kube-system", "create secrets in kubetend-system", "create leases in kubetend-system")
	c.says(c.writesNothing(2, "inspect", c.reader("stranger", "services")), "stranger", "cannot list")
}

func inspectAsViewer(c *cluster) {
	c.apply(openMetrics)
	viewer := c.reader("viewer", viewed...)
	c.says(c.writesNothing(0, "inspect", viewer), "ConfigMap kube-proxy, key config.conf", "you may not list Secrets in kubetend-system")
	// Without the journal, a write would take kubetend's own value for the original.
	c.says(c.writesNothing(2, "apply", "--yes", "--set", release, viewer), "read the journal")
}
