package awsauth

import (
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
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
			before, err := newEditor(data).Read(name)
			if err != nil {
				t.Fatal(err)
			}
			want := object.JSON(mapping{"ops:{{SessionName}}", []string{"no", "g 2"}})
			err = writeNow(data, name, setting.State{Value: want})
			if now, _ := newEditor(data).Read(name); err != nil || !object.Equal(now.Value, want) {
				t.Errorf("%s in %q: %v", name, text, err)
			}
			for _, kept := range []string{"# why", "extra: 1", "shadowed", "# really"} {
				if strings.Contains(text, kept) && !strings.Contains(data["mapRoles"], kept) {
					t.Errorf("%s lost %q: %q", name, kept, data)
				}
			}
			if err := writeNow(data, name, before); err != nil || !maps.Equal(data, store{"mapRoles": text}) {
				t.Errorf("%s in %q came back as %q: %v", name, text, data, err)
			}
		}
	}
}

func TestWhatCannotBeEditedSafelyIsLeftAlone(t *testing.T) {
	for _, text := range []string{"- rolearn: a\n groups: x", "rolearn: a", "- {rolearn: a, groups: g}", "- {rolearn: a, groups: &g [x]}\n- {rolearn: b, groups: *g}"} {
		data := store{"mapRoles": text}
		if err := writeNow(data, "roles[a]", setting.State{Value: object.JSON(mapping{Username: "u"})}); err == nil || data["mapRoles"] != text {
			t.Errorf("%q became %q", text, data)
		}
	}
}

func TestAccountsKeepTheirZeros(t *testing.T) {
	if state, err := newEditor(store{"mapAccounts": "- 000000000017\n"}).Read("accounts[000000000017]"); err != nil || state.Value == nil {
		t.Errorf("not found: %v", err)
	}
}

func writeNow(data store, name string, state setting.State) error {
	e := newEditor(data)
	if err := e.Write(name, state); err != nil {
		return err
	}
	_, err := e.settle()
	return err
}

func TestEntriesWrittenTogetherAreAsOneByOne(t *testing.T) {
	for _, text := range []string{
		"", "- rolearn: a\n  username: x\n# why\n- {rolearn: b, username: w}\n- rolearn: c\n  username: z",
		`[{"rolearn":"a","username":"x"}, {"rolearn":"b","username":"y"}, {"rolearn":"c","username":"z"}]`,
	} {
		for gone := range 8 {
			together, single := newEditor(store{"mapRoles": text}), store{"mapRoles": text}
			for i, id := range []string{"a", "b", "c", "d", "e"} {
				state := setting.State{Value: object.JSON(mapping{Username: "new"})}
				if gone&(1<<i) != 0 {
					state.Value = nil
				}
				if err := errors.Join(together.Write(roles.name(id), state), writeNow(single, roles.name(id), state)); err != nil {
					t.Fatal(err)
				}
			}
			got, err := together.settle()
			have, _ := roles.parse(got["mapRoles"])
			want, _ := roles.parse(single["mapRoles"])
			if err != nil || !reflect.DeepEqual(have.entries, want.entries) || strings.Contains(text, "# why") != strings.Contains(have.text, "# why") {
				t.Errorf("without %03b: got %q, want %q: %v", gone, got, single, err)
			}
		}
	}
}

func TestOnlyARepeatedEntryIsADuplicate(t *testing.T) {
	const entry = "- {rolearn: 'arn:aws:iam::111122223333:role/a', username: a}\n"
	for text, want := range map[string]int{entry: 0, entry + entry: 1} {
		if found := findings(addon.Cluster{Snapshot: &snapshot.Snapshot{}}, store{"mapRoles": text}); len(found) != want {
			t.Errorf("%q: %v", text, found)
		}
	}
}

// FuzzEdit wants any list that takes an entry to keep the others, and to come back byte for byte.
func FuzzEdit(f *testing.F) {
	f.Add("- groups: [g]  # why\n  rolearn: a\n  extra: 1\n- {rolearn: b, username: \"y\"}\n", true)
	f.Add(`[{"rolearn":"a","username":"x"}, {rolearn: b, groups: ['g']}]`, false)
	f.Fuzz(func(t *testing.T, text string, isNew bool) {
		name, data := map[bool]string{false: "roles[a]", true: "roles[new]"}[isNew], store{"mapRoles": text}
		findings(addon.Cluster{Snapshot: &snapshot.Snapshot{}}, data) // it has only to return
		before, err := newEditor(data).Read(name)
		other, _ := newEditor(data).Read("roles[b]")
		want := object.JSON(mapping{"ops", []string{"g"}})
		if err != nil || writeNow(data, name, setting.State{Value: want}) != nil {
			if data["mapRoles"] != text {
				t.Fatalf("a refused edit made %q of %q", data, text)
			}
			return
		}
		now, _ := newEditor(data).Read(name)
		if still, _ := newEditor(data).Read("roles[b]"); !object.Equal(now.Value, want) || string(still.Value) != string(other.Value) {
			t.Fatalf("%q became %q", text, data)
		}
		if err := writeNow(data, name, before); err != nil || data["mapRoles"] != text {
			t.Fatalf("%q came back as %q: %v", text, data, err)
		}
	})
}
