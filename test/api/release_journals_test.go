package api_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/relay"
)

var recordWith = flag.String("record-with", "", "the `program` of a release, to record testdata/release-journals with")

// recording says how one journal of the release came about.
type recording struct {
	name       string
	eks, nodes bool
	commands   []string
	// The last command is killed after its nth write that begins with cutAt, if that is set.
	nth   int
	cutAt string
	// lost keeps that write from the API server.
	lost bool
}

const (
	systemV1   = " /api/v1/namespaces/kube-system/"
	systemApps = " /apis/apps/v1/namespaces/kube-system/"
	shortWait  = "rollout.timeout=1s"
)

var recordings = []recording{
	{name: "canary", nodes: true, commands: []string{applying(openMetrics)}, nth: 2, cutAt: "PUT" + systemApps + "daemonsets/kube-proxy"},
	{name: "canary-undo", nodes: true, commands: []string{applying(openMetrics, shortWait)}, nth: 3, cutAt: "PUT" + systemApps + "daemonsets/kube-proxy"},
	{name: "rehearsal-undo", nodes: true, commands: []string{applying(oneHost, shortWait)}, nth: 2, cutAt: "DELETE" + systemV1 + "pods/kubetend-rehearsal"},
	{name: "bare", nodes: true, commands: []string{"bare kube-proxy"}, nth: 1, cutAt: "DELETE" + systemApps + "daemonsets/kube-proxy"},
	{name: "adopt", commands: []string{adoptDNS}},
	{name: "adopt-in-helm", commands: []string{adoptDNS}, nth: 1, cutAt: "POST" + systemV1 + "secrets"},
	{name: "adopt-rollback", commands: []string{adoptDNS, "rollback"}, nth: 1, cutAt: "PUT" + systemApps + "deployments/coredns"},
	{name: "eks-settings", eks: true, commands: []string{applying(scheduler, openMetrics, oneRole)}},
	{name: "eks-bare", eks: true, commands: []string{"bare kube-proxy"}, nth: 1, cutAt: "DELETE" + systemApps + "daemonsets/kube-proxy"},
	{name: "eks-install-undo", eks: true, nodes: true, commands: []string{applying("vpcCNI.state=Present", shortWait)}, nth: 1, cutAt: "DELETE" + systemApps + "daemonsets/aws-node", lost: true},
}

// recorded is a cluster as the release left it, set against the one that it began with.
type recorded struct {
	Changed []*unstructured.Unstructured `json:"changed"`
	Deleted []object.Ref                 `json:"deleted,omitempty"`
	Managed []fakeeks.Addon              `json:"managed,omitempty"`
}

func recordingPath(name string) string {
	return filepath.Join("testdata", "release-journals", name+".yaml")
}

// TestReleaseJournals rolls back journals that the last release wrote. Between them they hold every kind of step that it stores.
func TestReleaseJournals(t *testing.T) {
	useHelm(t)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	r := startRelayed(t)
	r.server.RunControllers(t, "garbagecollector")
	must(r.client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: journal.Namespace}}, metav1.CreateOptions{}))(r.cluster)
	if *recordWith != "" {
		r.installKubeadm()
		r.createFrom("testdata/helm-labelled-cni.yaml")
		r.save("start", nil, nil)
	}
	start := r.load("start").over(contents{})
	kinds := sets.New[string]()
	for _, rec := range recordings {
		t.Run(rec.name, func(t *testing.T) { kinds.Insert(r.in(t).rollBack(rec, start)...) })
	}
	want := strings.Fields("await bridge checkpoint create createAddon delete forget install merge own rehearse releaseAddon roll tidy updateAddon vanish write")
	if got := sets.List(kinds); !slices.Equal(got, want) {
		t.Errorf("the journals hold the steps %v, want %v", got, want)
	}
}

// rollBack returns the kinds of step that the journal held.
func (r relayed) rollBack(rec recording, start contents) (kinds []string) {
	r.restore(maps.Clone(start))
	flags := acceptAll
	var eks *fakeeks.Server
	if rec.eks {
		eks, flags = r.becomeEKS(start), flags+onEKS
	}
	before, managedBefore := r.contents(), managedBy(eks)
	if *recordWith != "" {
		r.server.RunControllers(r.T, "daemonset")
		r.runRelease(rec, flags)
		r.save(rec.name, before, eks)
	}
	left := r.load(rec.name)
	if rec.eks {
		eks = r.offerOnEKS(start)
		for _, addon := range left.Managed {
			eks.Install(r.T, addon)
		}
	}
	r.removePods()
	r.restore(left.over(before))
	// It starts only now: if a DaemonSet is deleted while it creates pods, it ignores the next of that name for 5 minutes.
	if *recordWith == "" {
		r.server.RunControllers(r.T, "daemonset")
	}
	for _, secret := range r.revisions() {
		var revision struct{ Steps []map[string]json.RawMessage }
		r.check(json.Unmarshal(r.unzip(secret.Data[revisionKey]), &revision))
		for _, step := range revision.Steps {
			kinds = slices.AppendSeq(kinds, maps.Keys(step))
		}
	}
	r.exits(0, nil, strings.Fields("rollback"+flags)...)
	r.holds(before)
	r.same(string(object.JSON(managedBy(eks))), string(object.JSON(managedBefore)))
	r.says(r.exits(2, nil, strings.Fields("rollback"+flags)...), "no applied revision")
	return kinds
}

func managedBy(eks *fakeeks.Server) (addons []fakeeks.Addon) {
	if eks == nil {
		return nil
	}
	for _, name := range []string{proxy, "coredns", "vpc-cni"} {
		if addon, managed := eks.Addon(name); managed {
			if addon.Values == "{}" { // what is left once the last value is taken out
				addon.Values = ""
			}
			addons = append(addons, addon)
		}
	}
	return addons
}

func kubeconfigOf(path string) (*rest.Config, error) { return clientcmd.BuildConfigFromFlags("", path) }

func (r relayed) runRelease(rec recording, flags string) {
	if rec.nodes {
		r.addNodes()
	}
	for i, line := range rec.commands {
		command := exec.Command(*recordWith, strings.Fields(line+flags+" --kubeconfig "+r.kubeconfig)...)
		var output bytes.Buffer
		command.Stdout, command.Stderr = &output, &output
		r.check(command.Start())
		var writes atomic.Int32
		cuts := i == len(rec.commands)-1 && rec.cutAt != ""
		r.handler.Store(new(relay.Handler(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if cuts && int(writes.Load()) == rec.nth {
				return relay.Dropped.Strike(request, server)
			}
			if cuts && strings.HasPrefix(relay.WriteOf(request), rec.cutAt) && int(writes.Add(1)) == rec.nth {
				defer func() { _ = command.Process.Kill() }()
				if rec.lost {
					return relay.Dropped.Strike(request, server)
				}
			}
			return server.RoundTrip(request)
		})))
		if err := command.Wait(); cuts && int(writes.Load()) < rec.nth || !cuts && err != nil {
			r.Fatalf("%s: %v\n%s", line, err, &output)
		}
		if cuts && strings.HasPrefix(line, "adopt") {
			time.Sleep(10 * time.Second) // for its helm to give up
		}
		r.handler.Store(nil)
	}
}

// save leaves out the nodes, so that the rollback finds no pod to prove, and the dead process's Lease.
func (r relayed) save(name string, before contents, eks *fakeeks.Server) {
	now, left := r.contents(), recorded{Managed: managedBy(eks)}
	for _, obj := range now.sorted() {
		ref := object.RefOf(obj)
		if ref.Kind == "Node" || ref.Kind == "Lease" || before[ref] != nil && before[ref].GetResourceVersion() == obj.GetResourceVersion() {
			continue
		}
		stored := object.Manifest(obj)
		if ref.Namespace == journal.Namespace {
			r.anonymise(stored)
		}
		left.Changed = append(left.Changed, stored)
	}
	for _, obj := range before.sorted() {
		if now[object.RefOf(obj)] == nil {
			left.Deleted = append(left.Deleted, object.RefOf(obj))
		}
	}
	r.check(os.MkdirAll(filepath.Dir(recordingPath(name)), 0o755))
	r.check(os.WriteFile(recordingPath(name), []byte(object.YAML(left)), 0o644))
}

var writtenBy = regexp.MustCompile(`"by":"[^"]*"`)

// anonymise takes the recording machine's name out of a revision.
func (c *cluster) anonymise(secret *unstructured.Unstructured) {
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", revisionKey)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write(writtenBy.ReplaceAll(c.unzip(must(base64.StdEncoding.DecodeString(encoded))(c)), []byte(`"by":"the release"`))))(c)
	c.check(writer.Close())
	c.check(object.Put(secret, object.Path{"data", revisionKey}, object.JSON(packed.Bytes())))
}

func (c *cluster) load(name string) (left recorded) {
	c.check(yaml.Unmarshal(must(os.ReadFile(recordingPath(name)))(c), &left))
	return left
}

func (left recorded) over(before contents) contents {
	after := maps.Clone(before)
	for _, obj := range left.Changed {
		after[object.RefOf(obj)] = obj
	}
	for _, ref := range left.Deleted {
		delete(after, ref)
	}
	return after
}
