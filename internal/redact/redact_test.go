package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestTextMasksCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"    token: hunter2\n    next: 1":                            "    token: REDACTED\n    next: 1",
		"client-key-data: hunter2==":                                 "client-key-data: REDACTED",
		"user: {password: hunter2, username: ops}":                   "user: {password: REDACTED, username: ops}",
		"password: 'hunter2 hunter2'":                                "password: REDACTED",
		`{"refresh-token":"hunter2 \" hunter2","a":1}`:               `{"refresh-token":REDACTED,"a":1}`,
		"clientSecret: hunter2":                                      "clientSecret: REDACTED",
		"token: >-\n  hunter2\nnext: 1":                              "token: REDACTED\nnext: 1",
		"env:\n- name: AWS_SECRET_ACCESS_KEY\n  value: hunter2":      "env:\n- name: AWS_SECRET_ACCESS_KEY\n  value: REDACTED",
		"proxy --token=hunter2 --v=2":                                "proxy --token=REDACTED --v=2",
		"proxy --token hunter2 --v=2":                                "proxy --token REDACTED --v=2",
		"API_TOKEN=hunter2 proxy":                                    "API_TOKEN=REDACTED proxy",
		"etcd {\n  credentials root hunter2\n  path /dns\n}":         "etcd {\n  credentials REDACTED\n  path /dns\n}",
		"route53 a.:Z { aws_access_key ID hunter2 }":                 "route53 a.:Z { aws_access_key REDACTED }",
		"etcd { credentials root hun;ter}2; path /dns }":             "etcd { credentials REDACTED; path /dns }",
		"+    secret key. hunter2":                                   "+    secret REDACTED",
		"https://ops:hunter2@proxy.example.test:3128/a":              "https://ops:REDACTED@proxy.example.test:3128/a",
		"redis://:hunter2@hunter2@db.example.test":                   "redis://:REDACTED@db.example.test",
		"-----BEGIN PRIVATE KEY-----\r\nhunter2\r\n-----END PRIVATE": "-----BEGIN PRIVATE KEY-----\r\nREDACTED-----END PRIVATE",
	} {
		if got := Text(text); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestTextKeepsWhatIsNoSecret(t *testing.T) {
	for _, text := range []string{
		"tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token\nnext: 1",
		"secretName: webhook-tls", "secret:\n  secretName: a", "secret: {secretName: a}",
		"automountServiceAccountToken: false", "--token-file=/etc/token",
		"forward . vault-secret:8600", "secret:53 {", "secret {", "image: example.test/external-secret:v1",
		"server: https://api.example.test:6443/path@here", "metricsBindAddress: 0.0.0.0:10249",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestValueMasksAtAnyDepth(t *testing.T) {
	for _, tt := range [][3]string{
		{"env.AWS_SECRET_ACCESS_KEY", `"hunter2"`, `"REDACTED"`},
		{"env.HTTPS_PROXY", `"http://a:hunter2@b"`, `"http://a:REDACTED@b"`},
		{"plugins[etcd]", `{"options":["credentials root hunter2"],"ttl":9007199254740993}`, `{"options":["credentials REDACTED"],"ttl":9007199254740993}`},
		{"env.TOKEN", `""`, `""`},
		{"config.ipvs", `{"b": 1, "a": "<"}`, `{"b": 1, "a": "<"}`},
		{"config.mode", "", ""},
	} {
		if got := string(Value(tt[0], []byte(tt[1]))); got != tt[2] {
			t.Errorf("%s = %s became %s, want %s", tt[0], tt[1], got, tt[2])
		}
	}
}

func TestObjectMasksCredentials(t *testing.T) {
	for _, manifest := range []string{
		`{"kind":"Pod","env":[{"name":"DB_PASSWORD","value":"hunter2"},{"name":"MODE","value":"kept"}]}`,
		`{"kind":"Pod","args":["--token","hunter2","--v","kept"]}`,
		`{"kind":"ConfigMap","data":{"kubeconfig":"token: hunter2\nuser: kept"},"binaryData":{"a":"hunter2"}}`,
		`{"kind":"Secret","type":"kept","data":{"a":"hunter2"},"stringData":{"b":"hunter2"}}`,
	} {
		obj := &unstructured.Unstructured{}
		if err := json.Unmarshal([]byte(manifest), obj); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(Object(obj)); strings.Contains(string(got), "hunter2") || !strings.Contains(string(got), "kept") {
			t.Errorf("%s", got)
		}
	}
}
