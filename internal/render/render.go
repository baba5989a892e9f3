// Package render words a declaration in another tool's own terms, so that a
// setting is right from a cluster's first boot. It does no I/O.
package render

import (
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

// Options are what a target needs beside the declaration.
type Options struct {
	// Minor is the Kubernetes minor version to check against, or 0 for any.
	Minor int
	// Kubeconfig is the file that a Prometheus outside the cluster connects with.
	Kubeconfig string
}

// Result is a rendered declaration.
type Result struct {
	Text  string   `json:"text"`
	Notes []string `json:"notes,omitempty"`
}

// job is one rendering in progress.
type job struct {
	Options
	spec  v1alpha1.Spec
	proxy schema.Config
	notes []string
}

func run(spec v1alpha1.Spec, options Options, target func(*job) (string, error)) (Result, error) {
	j := &job{Options: options, spec: spec}
	if err := j.check(); err != nil {
		return Result{}, err
	}
	text, err := target(j)
	if err != nil {
		return Result{}, err
	}
	return Result{Text: text, Notes: j.notes}, nil
}

func (j *job) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(j.notes, note) {
		j.notes = append(j.notes, note)
	}
}

func (j *job) proxyAbsent() bool {
	return j.spec.KubeProxy != nil && j.spec.KubeProxy.State == v1alpha1.Absent
}

func (j *job) dnsAbsent() bool {
	return j.spec.CoreDNS != nil && j.spec.CoreDNS.State == v1alpha1.Absent
}
