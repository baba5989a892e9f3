package awsauth

import (
	"maps"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/setting"
)

func TestEntriesComeAndGoWithoutATrace(t *testing.T) {
	for _, text := range []string{
		"", "[]\n", "``", "# none yet\n[] # really\n",
		"- rolearn: a\n  username: x",
		"---\n# top\n  - groups: [g]  # why\n    RoleARN: a\n    extra: 1\n\n  # next\n  - {rolearn: b, username: \"y\"}\n# end\n",
		"-\r\n  rolearn: a\r\n  username: system:node:{{EC2PrivateDNSName}}\r\n",
		"- {rolearn: A, username: shadowed}\n- rolearn: a\n  username: x\n",
		`[{"rolearn":"a","username":"x],\"","groups":["g"]}]`,
		"[\n  {\"rolearn\": \"a\", \"username\": \"x\"}, # it's a\n  {rolearn: b, username: 'it''s'},\n]\n",
	} {
		for _, name := range []string{"roles[a]", "roles[new]"} {
			data := store{"mapRoles": text}
			before, err := data.Read(name)
			if err != nil {
				t.Fatal(err)
			}
			want := object.JSON(mapping{"ops:{{SessionName}}", []string{"no", "g 2"}})
			err = data.Write(name, setting.State{Value: want})
			if now, _ := data.Read(name); err != nil || !object.Equal(now.Value, want) {
				t.Errorf("%s in %q: %v", name, text, err)
			}
			for _, kept := range []string{"# why", "extra: 1", "shadowed", "# really"} {
				if strings.Contains(text, kept) && !strings.Contains(data["mapRoles"], kept) {
					t.Errorf("%s lost %q: %q", name, kept, data)
				}
			}
			if err := data.Write(name, before); err != nil || !maps.Equal(data, store{"mapRoles": text}) {
				t.Errorf("%s in %q came back as %q: %v", name, text, data, err)
			}
		}
	}
}

func TestWhatCannotBeEditedSafelyIsLeftAlone(t *testing.T) {
	for _, text := range []string{"- rolearn: a\n groups: x", "rolearn: a", "- {rolearn: a, groups: g}", "- {rolearn: a, groups: &g [x]}\n- {rolearn: b, groups: *g}"} {
		data := store{"mapRoles": text}
		if err := data.Write("roles[a]", setting.State{Value: object.JSON(mapping{Username: "u"})}); err == nil || data["mapRoles"] != text {
			t.Errorf("%q became %q", text, data)
		}
	}
}

func TestAccountsKeepTheirZeros(t *testing.T) {
	if state, err := (store{"mapAccounts": "- 000000000017\n"}).Read("accounts[000000000017]"); err != nil || state.Value == nil {
		t.Errorf("not found: %v", err)
	}
}
