// Package render words a declaration in another tool's own terms, so that a
// setting is right from a cluster's first boot. It does no I/O.
//
// Every target merges into a file: the user's, or else a skeleton of its own.
package render

import (
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	kubelet "github.com/kubetend/kubetend/internal/addon/kubelet/schema"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/manifest/render/yamlstream"
)

// Options are what a target needs beside the declaration.
type Options struct {
	// Minor is the Kubernetes minor version to check against, or 0 for any.
	Minor int
	// Into is the file to merge into, for the targets that can.
	Into *File
	// TalosDocuments asks for the documents of Talos 1.14, where Into does not decide it.
	TalosDocuments bool
	// ClusterResource is the name of Terraform's aws_eks_cluster.
	ClusterResource string
	// Kubeconfig is the file that a Prometheus outside the cluster connects with.
	Kubeconfig string
	// TokenFile and CAFile are Prometheus's files for authenticated metrics.
	TokenFile, CAFile string
	ResourceSet       ResourceSet
}

// File is a file of the user's. It may hold secrets.
type File struct{ Name, Text string }

// Result is a rendered declaration.
type Result struct {
	Text string `json:"text"`
	// Omitted lists every declared setting that Text does not bring about.
	Omitted []Omission `json:"omitted,omitempty"`
	Notes   []string   `json:"notes,omitempty"`
}

// Target renders for one tool.
type Target func(v1alpha1.Spec, Options) (Result, error)

// job is one rendering in progress.
type job struct {
	Options
	ledger
	spec v1alpha1.Spec
	// proxy and kubelet are the declared configurations, once checked.
	proxy   schema.Config
	unset   []string
	kubelet []kubelet.Setting
	// ipv6 is set where the user's file gives the cluster that address family.
	ipv6  bool
	notes []string
}

func run(spec v1alpha1.Spec, options Options, target func(*job) (string, error)) (Result, error) {
	j := &job{Options: options, ledger: newLedger(spec), spec: spec}
	if err := j.check(); err != nil {
		return Result{}, err
	}
	j.settleCommon()
	text, err := target(j)
	if err != nil {
		return Result{}, err
	}
	return Result{Text: text, Omitted: j.omissions(), Notes: j.notes}, nil
}

// settleCommon accounts for what is the same for every target.
func (j *job) settleCommon() {
	j.take(proxyConfig+"apiVersion", proxyConfig+"kind", kubeletConfig+"apiVersion", kubeletConfig+"kind")
	j.omit("rollout", "it only paces kubetend apply")
	for _, field := range []string{"suspend", "mode", "deletionPolicy"} {
		j.omit(field, "it only steers the controller")
	}
	for path := range j.proxy {
		if schema.HasVariable(j.proxy.Text(path)) {
			j.omit(proxyConfig+path, "only kubetend apply defines such a variable; use 0.0.0.0 for an address")
			delete(j.proxy, path)
		}
	}
	if len(j.below(kubeletConfig+"evictionHard")) > 0 && len(j.below(kubeletConfig+"mergeDefaultEvictionSettings")) == 0 {
		j.note("once evictionHard names a signal, the kubelet drops its defaults for the others; name all that you rely on")
	}
	for _, field := range []string{proxyField, dnsField, cniField} {
		if j.lifecycle(field).Version == v1alpha1.FollowCluster {
			j.take(field + ".version") // a new cluster starts with the version that goes with it
		}
	}
}

// open parses the user's file, or the skeleton.
func (j *job) open(skeleton string) (*yamlstream.Stream, error) {
	if j.Into == nil {
		return yamlstream.Parse("the output", skeleton)
	}
	return yamlstream.Parse(j.Into.Name, j.Into.Text)
}

func (j *job) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(j.notes, note) {
		j.notes = append(j.notes, note)
	}
}

// before reports whether Kubernetes is known to be older than 1.minor.
func (j *job) before(minor int) bool { return j.Minor != 0 && j.Minor < minor }
