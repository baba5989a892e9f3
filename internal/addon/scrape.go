package addon

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
)

// Scraped is an add-on that serves Prometheus metrics.
type Scraped interface {
	Addon
	// Scrape says where the metrics will be once spec is applied, if the add-on has pods.
	Scrape(cluster Cluster, spec v1alpha1.Spec) (ScrapeTarget, bool)
}

// ScrapeTarget is where an add-on's pods serve metrics.
type ScrapeTarget struct {
	Selector  *metav1.LabelSelector
	PodLabels map[string]string
	Container string
	Port      int
	// Closed says how to open a port that Prometheus cannot reach.
	Closed string
}
