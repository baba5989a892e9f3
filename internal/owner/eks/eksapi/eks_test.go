package eksapi_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/testenv"
)

const (
	// The endpoint is only ever compared.
	endpoint = "https://ABC.cluster.invalid"
	proxy    = "kube-proxy"
	version  = "v1.34.0-eksbuild.2"
	role     = "arn:aws:iam::111122223333:role/proxy"
	stored   = "# ours\npodLabels:\n    team: net\n"
)

var (
	target = eksapi.Target{Cluster: fakeeks.ClusterName, Region: fakeeks.Region}
	toIPVS = eksapi.Change{Addon: proxy, Edits: []object.Edit{{Path: object.Path{"ipvs", "scheduler"}, To: object.JSON("lc")}}}
)

func standIn(t *testing.T) *fakeeks.Server {
	s := fakeeks.Start(t, fakeeks.Options{Endpoint: endpoint})
	s.Setenv(t)
	s.Offer(proxy, fakeeks.Software{Versions: []string{version, "v1.34.3-eksbuild.9", "v1.33.5-eksbuild.1", "v1.34.1-eksbuild.1", "v1.34.3-eksbuild.10"}})
	s.Install(t, fakeeks.Addon{Name: proxy, Version: "v1.34.1-eksbuild.1", Values: stored, RoleARN: role, PodIdentities: []string{"association"}})
	return s
}

func connect(t *testing.T, timeout time.Duration) *eksapi.Client {
	client, err := eksapi.Connect(t.Context(), target, "https://abc.cluster.invalid:443", eksapi.Options{Poll: time.Millisecond, Timeout: timeout})
	is(t, err, nil)
	return client
}

func update(t *testing.T, client *eksapi.Client, change eksapi.Change) error {
	if err := client.Begin(t.Context(), change, eksapi.Wait{}); err != nil {
		return err
	}
	_, err := client.Finish(t.Context(), change, eksapi.Wait{})
	return err
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func TestUpdateKeepsTheRestAndRunsTwice(t *testing.T) {
	s, client := standIn(t), connect(t, 0)
	is(t, update(t, client, toIPVS), nil)
	is(t, update(t, client, toIPVS), nil)
	got, _ := s.Addon(proxy)
	if !strings.Contains(got.Values, "scheduler: lc") || got.Version != "v1.34.1-eksbuild.1" || got.RoleARN != role || len(got.PodIdentities) != 1 || len(s.Calls("UpdateAddon")) != 1 {
		t.Fatalf("%+v after %v", got, s.Calls("UpdateAddon"))
	}
	is(t, update(t, client, eksapi.Change{Addon: proxy, Edits: object.Reversed(toIPVS.Edits)}), nil)
	if got, _ := s.Addon(proxy); got.Values != stored {
		t.Fatalf("left %q", got.Values)
	}
}

func TestUpdateFaults(t *testing.T) {
	fail := func(operation string, fault fakeeks.Fault, times int) func(*fakeeks.Server) {
		return func(s *fakeeks.Server) { s.Fail(operation, fault, times) }
	}
	for name, c := range map[string]struct {
		arrange      func(*fakeeks.Server)
		timeout      time.Duration
		want         error
		says, values string
	}{
		"passing throttling": {arrange: fail("UpdateAddon", fakeeks.Throttled, 3)},
		"lasting throttling": {arrange: fail("UpdateAddon", fakeeks.Throttled, 8), want: eksapi.ErrThrottled, says: "run again"},
		"server error":       {arrange: fail("DescribeUpdate", fakeeks.ServerError, 2)},
		"lost answer":        {arrange: fail("UpdateAddon", fakeeks.LostAnswer, 1)},
		"lost race":          {arrange: fail("UpdateAddon", fakeeks.InUse, 2)},
		"denied":             {arrange: fail("UpdateAddon", fakeeks.Denied, 1), want: eksapi.ErrDenied, says: "UpdateAddon"},
		"denied to follow":   {arrange: fail("DescribeUpdate", fakeeks.Denied, 1), want: eksapi.ErrDenied, says: "has begun"},
		"expired":            {arrange: fail("DescribeAddon", fakeeks.Expired, 1), want: eksapi.ErrNoCredentials, says: "log in"},
		"in progress":        {arrange: func(s *fakeeks.Server) { s.Occupy(proxy, `{"mode":"ipvs"}`) }, values: `"mode":"ipvs"`},
		"update failed":      {arrange: func(s *fakeeks.Server) { s.Doom("webhook says no") }, want: eksapi.ErrFailed, says: "webhook says no"},
		"time-out":           {arrange: func(s *fakeeks.Server) { s.Stall(true) }, timeout: time.Millisecond, want: eksapi.ErrTimeout, says: "in progress"},
		"stays in progress":  {arrange: func(s *fakeeks.Server) { s.Occupy(proxy, ""); s.Stall(true) }, timeout: time.Millisecond, want: eksapi.ErrBusy},
	} {
		t.Run(name, func(t *testing.T) {
			s := standIn(t)
			c.arrange(s)
			err := update(t, connect(t, c.timeout), toIPVS)
			is(t, err, c.want)
			if err != nil {
				t.Log(err)
				if !strings.Contains(err.Error(), c.says) {
					t.Errorf("the error lacks %q", c.says)
				}
				s.Stall(false)
				is(t, update(t, connect(t, 0), toIPVS), nil)
			}
			if got, _ := s.Addon(proxy); got.Status != "ACTIVE" || !strings.Contains(got.Values, "lc") || !strings.Contains(got.Values, c.values) {
				t.Errorf("ended as %+v", got)
			}
		})
	}
}

func TestUpdateRefusesBeforeWriting(t *testing.T) {
	s, client := standIn(t), connect(t, 0)
	is(t, update(t, client, eksapi.Change{Addon: proxy, Edits: []object.Edit{{Path: object.Path{"mode"}, To: object.JSON("fast")}}}), eksapi.ErrInvalid)
	is(t, update(t, client, eksapi.Change{Addon: proxy, Edits: []object.Edit{{Path: object.Path{"podLabels", "team"}, To: object.JSON("x")}}}), eksapi.ErrChanged)
	is(t, update(t, client, eksapi.Change{Addon: proxy, FromVersion: version, ToVersion: "v1.34.3-eksbuild.9"}), eksapi.ErrChanged)
	is(t, update(t, client, eksapi.Change{Addon: "coredns"}), eksapi.ErrChanged)
	if calls := s.Calls("UpdateAddon"); len(calls) > 0 {
		t.Fatal(calls)
	}
}

func TestConnect(t *testing.T) {
	s := standIn(t)
	try := func(target eksapi.Target, server string) error {
		_, err := eksapi.Connect(t.Context(), target, server, eksapi.Options{Poll: time.Millisecond})
		return err
	}
	is(t, try(target, "https://other.cluster.invalid"), eksapi.ErrWrongCluster)
	is(t, try(eksapi.Target{Cluster: "other"}, endpoint), eksapi.ErrWrongCluster)
	assuming := eksapi.Target{Cluster: target.Cluster, Identity: eksapi.Identity{RoleARN: role}}
	is(t, try(assuming, endpoint), nil)
	if calls := s.Calls("DescribeCluster"); calls[2].AccessKey != fakeeks.AssumedKey {
		t.Errorf("the role did not sign: %v", calls)
	}
	s.Fail("AssumeRole", fakeeks.Denied, 1)
	is(t, try(assuming, endpoint), eksapi.ErrDenied)

	calls := len(s.Calls(""))
	is(t, try(eksapi.Target{Cluster: target.Cluster, Identity: eksapi.Identity{Profile: "missing"}}, endpoint), eksapi.ErrNoCredentials)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	is(t, try(target, endpoint), eksapi.ErrNoCredentials)
	if len(s.Calls("")) != calls {
		t.Error("a request was made without credentials")
	}
}

func TestReleaseAndCreateRunTwice(t *testing.T) {
	s, client := standIn(t), connect(t, 0)
	was, err := client.Addon(t.Context(), proxy)
	is(t, err, nil)
	s.Doom("no")
	is(t, client.Delete(t.Context(), proxy), eksapi.ErrFailed)
	for range 2 {
		is(t, client.Delete(t.Context(), proxy), nil)
	}
	if _, managed := s.Addon(proxy); managed {
		t.Fatal("still managed")
	}
	s.Fail("CreateAddon", fakeeks.LostAnswer, 1)
	for range 2 {
		is(t, client.Create(t.Context(), *was, eksapi.None, eksapi.Wait{}), nil)
	}
	if got, _ := s.Addon(proxy); got.Values != stored || got.Version != was.Version || got.RoleARN != role {
		t.Fatalf("came back as %+v", got)
	}
	is(t, client.Create(t.Context(), eksapi.Addon{Name: proxy, Version: version}, eksapi.None, eksapi.Wait{}), eksapi.ErrChanged)
}

func TestVersionsComeFromAllPages(t *testing.T) {
	standIn(t)
	versions, err := connect(t, 0).Versions(t.Context(), proxy)
	is(t, err, nil)
	for want, picked := range map[string]string{"": version, "1.34.3": "v1.34.3-eksbuild.10", "v1.34.3-eksbuild.9": "v1.34.3-eksbuild.9", "v1.34.2": ""} {
		if got, err := eksapi.Pick(versions, want); got != picked || (err != nil) != (picked == "") {
			t.Errorf("%q picks %q, %v", want, got, err)
		}
	}
}

func TestLocate(t *testing.T) {
	profile := []clientcmdapi.ExecEnvVar{{Name: "AWS_PROFILE", Value: "ops"}}
	for _, c := range []struct {
		entry, host, args string
		override, want    eksapi.Target
	}{
		{entry: "arn:aws-cn:eks:cn-north-1:111122223333:cluster/a", args: "--region cn-north-1 eks get-token --cluster-name a --role r", want: eksapi.Target{Cluster: "a", Region: "cn-north-1", Identity: eksapi.Identity{RoleARN: "r"}}},
		{entry: "b.us-east-2.eksctl.io", args: "token -i b", want: eksapi.Target{Cluster: "b", Region: "us-east-2"}},
		{entry: "x", host: "https://AB.gr7.us-gov-west-1.eks.amazonaws.com", args: "token --cluster-id=c -r r", want: eksapi.Target{Cluster: "c", Region: "us-gov-west-1", Identity: eksapi.Identity{RoleARN: "r"}}},
		{entry: "x", args: "eks get-token --cluster-name=d --region=eu-west-1", override: eksapi.Target{Cluster: "e"}, want: eksapi.Target{Cluster: "e", Region: "eu-west-1"}},
		{entry: "x", args: "eks get-token --cluster-id outpost"},
	} {
		c.want.Profile = "ops"
		got, err := eksapi.Locate(c.entry, &rest.Config{Host: c.host, ExecProvider: &clientcmdapi.ExecConfig{Args: strings.Fields(c.args), Env: profile}}, c.override)
		if got != c.want || errors.Is(err, eksapi.ErrUnnamed) != (c.want.Cluster == "") {
			t.Errorf("%s: got %+v, %v", c.args, got, err)
		}
	}
}

func TestCorpusSchemas(t *testing.T) {
	for file, c := range map[string]struct{ has, lacks, good, bad string }{
		"kube-proxy-v1.28.8-eksbuild.5": {"podLabels.team", "metricsBindAddress", "mode: ipvs", "mode: fast"},
		"coredns-v1.10.1-eksbuild.11":   {"autoScaling.enabled", "corefile.x", "", `{"autoScaling":{}}`},
		"vpc-cni-v1.15.1-eksbuild.1":    {"eniConfig.subnets.a.id", "env.OTHER", `env: {WARM_IP_TARGET: "3"}`, "env: {WARM_IP_TARGET: many}"},
	} {
		text, err := os.ReadFile(filepath.Join(testenv.Corpus(t), "eks-api", "schemas", file+".json"))
		is(t, err, nil)
		schema, err := eksapi.ParseSchema(string(text))
		is(t, err, nil)
		is(t, schema.Validate(c.good), nil)
		is(t, schema.Validate(c.bad), eksapi.ErrInvalid)
		if !schema.Has(strings.Split(c.has, ".")) || schema.Has(strings.Split(c.lacks, ".")) {
			t.Errorf("%s: wrong about %s or %s", file, c.has, c.lacks)
		}
	}
}
