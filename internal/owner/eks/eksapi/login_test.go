package eksapi_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/testenv"
)

func file(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	testenv.Check(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// signer connects as a kubeconfig's plugin says, and returns the access key that signed.
func signer(t *testing.T, s *fakeeks.Server, plugin clientcmdapi.ExecConfig, override eksapi.Identity, login *eksapi.Login) (string, error) {
	located := testenv.Must(eksapi.Locate("", &rest.Config{ExecProvider: &plugin}, eksapi.Target{Cluster: fakeeks.ClusterName, Identity: override}))
	if _, err := eksapi.Connect(t.Context(), located, endpoint, eksapi.Options{Poll: time.Millisecond, Login: login}); err != nil {
		return "", err
	}
	calls := s.Calls("DescribeCluster")
	return calls[len(calls)-1].AccessKey, nil
}

func TestAProfileWithMFAAsksOnce(t *testing.T) {
	s := standIn(t)
	config := file(t, "config", "[profile base]\naws_access_key_id = BASE\naws_secret_access_key = x\n"+
		"[profile ops]\nsource_profile = base\nrole_arn = "+role+"\nmfa_serial = device\n")
	plugin := clientcmdapi.ExecConfig{Env: []clientcmdapi.ExecEnvVar{{Name: "AWS_PROFILE", Value: "ops"}, {Name: "AWS_CONFIG_FILE", Value: config}}}
	_, err := signer(t, s, plugin, eksapi.Identity{}, nil)
	is(t, err, eksapi.ErrNoCode)

	login := &eksapi.Login{AskForCode: func(device string) (string, error) { return "code of " + device, nil }}
	for range 2 {
		if key, err := signer(t, s, plugin, eksapi.Identity{}, login); key != fakeeks.AssumedKey {
			t.Fatalf("signed by %q: %v", key, err)
		}
	}
	if calls := s.Calls("AssumeRole"); len(calls) != 1 || calls[0].MFACode != "code of device" {
		t.Errorf("the role was assumed by %v", calls)
	}
}

func TestCredentialsFollowTheKubeconfig(t *testing.T) {
	s := standIn(t)
	vault := file(t, "aws-vault", `#!/bin/sh
[ "$*" = "exec --json prod" ] && echo '{"Version": 1, "AccessKeyId": "VAULT", "SecretAccessKey": "x"}'`)
	getToken := []string{"eks", "get-token", "--role", role}
	for _, c := range []struct {
		plugin   clientcmdapi.ExecConfig
		override eksapi.Identity
		want     string
	}{
		{plugin: clientcmdapi.ExecConfig{Command: vault, Args: []string{"exec", "-d", "1h", "prod", "--", "aws", "eks", "get-token"}}, want: "VAULT"},
		{plugin: clientcmdapi.ExecConfig{Command: "aws", Args: getToken}, want: fakeeks.AssumedKey},
		{plugin: clientcmdapi.ExecConfig{Command: "aws", Args: getToken}, override: eksapi.Identity{RoleARN: eksapi.NoRole}, want: fakeeks.StaticKey},
	} {
		if key, err := signer(t, s, c.plugin, c.override, nil); key != c.want {
			t.Errorf("%s is signed by %s, not %s: %v", c.plugin.Args, cmp.Or(key, "nobody"), c.want, err)
		}
	}
}
