package api_test

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/journal"
)

func rollbackChain(c *cluster) {
	after := []string{c.content()}
	for _, set := range []string{openMetrics, "kubeProxy.config.conntrack.min=5", "kubeProxy.workload.podLabels.team=net", release} {
		c.apply(set)
		after = append(after, c.content())
	}
	c.run(0, "rollback", "--yes")
	c.same(c.content(), after[3])
	c.run(0, "rollback", "--yes")
	c.same(c.content(), after[2])
	// The earlier declaration is back too.
	c.writesNothing(0, "plan", "--exit-code")
	c.says(c.writesNothing(2, "rollback", "--yes", "3"), "was rolled back")
	c.says(c.writesNothing(2, "rollback", "--yes", "99"), "there is no revision 99")
	c.writesNothing(0, "rollback", "--yes", "2")

	c.apply("kubeProxy.config.conntrack.min=6")
	c.run(0, "rollback", "--yes", "1")
	c.same(c.content(), after[1])
	c.run(0, "rollback", "--yes", "0")
	c.same(c.content(), after[0])
	c.writesNothing(2, "rollback", "--yes")
}

func rollbackBesideOthers(c *cluster) {
	original := c.file()
	c.apply(openMetrics)
	c.edit(fileKey, "0.0.0.0:10249", "0.0.0.0:9999")
	c.says(c.writesNothing(2, "rollback", "--yes"), "is now 0.0.0.0:9999", "someone has changed it since")
	c.edit(fileKey, "0.0.0.0:9999", "0.0.0.0:10249")
	c.edit(fileKey, "min: null", "min: 7 # theirs")
	c.run(0, "rollback", "--yes")
	c.same(c.file(), strings.Replace(original, "min: null", "min: 7 # theirs", 1))
}

func pruning(c *cluster) {
	const applies = 23
	original := c.content()
	c.apply(openMetrics)
	for i := 2; i <= applies; i++ {
		c.apply(fmt.Sprint("kubeProxy.config.conntrack.min=", i))
	}
	if count := len(c.revisions()); count >= applies {
		c.Fatalf("all %d revisions are kept", count)
	}
	c.says(c.writesNothing(2, "rollback", "--yes", "0"), "no longer kept", release)
	c.run(0, "rollback", "--yes", "3")
	c.says(c.file(), "min: 3\n")
	// No apply that is still in effect is kept now.
	c.says(c.writesNothing(2, "rollback", "--yes"), "no longer kept")
	c.apply(release)
	c.same(c.content(), original)
}

func unreadableJournal(c *cluster) {
	c.apply(openMetrics)
	for key, want := range map[string]string{"format": "upgrade kubetend", "revision.json.gz": "it is damaged"} {
		secrets, secret := c.client.CoreV1().Secrets(journal.Namespace), &c.revisions()[0]
		sound := secret.Data[key]
		secret.Data[key] = []byte("99")
		secret = must(secrets.Update(c.Context(), secret, metav1.UpdateOptions{}))(c)
		c.says(c.writesNothing(2, "apply", "--yes", "--set", release), "revision-1", want)
		c.says(c.writesNothing(2, "rollback", "--yes"), "revision-1", want)
		secret.Data[key] = sound
		must(secrets.Update(c.Context(), secret, metav1.UpdateOptions{}))(c)
	}
	c.run(0, "rollback", "--yes")
}
