package report

import (
	"strings"
	"testing"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/test/testenv"
)

func markdownOf(t *testing.T, render func(*Printer)) string {
	t.Helper()
	var out strings.Builder
	testenv.Check(t, Markdown(&out, render))
	return out.String()
}

func TestTextStaysInItsCell(t *testing.T) {
	for text, want := range map[string]string{
		"a | b":          "`a \\| b`",
		`a \| b`:         "`a \\ \\| b`",
		"<img> @someone": "`<img> @someone`",
		"`a`` [b](c)":    "``` `a`` [b](c) ```",
	} {
		got := markdownOf(t, func(p *Printer) {
			p.Verification(&engine.Verification{Verdict: addon.Differs, Checks: []addon.Check{{Path: "x", Stored: object.JSON(text), Verdict: addon.Differs}}})
		})
		if !strings.HasPrefix(got, "### kubetend: Some values differ.\n") || !strings.Contains(got, "| ✗ | x | - | "+want+" | - | - |\n") {
			t.Errorf("%q gives:\n%s", text, got)
		}
	}
}

func TestALongPlanFitsInAComment(t *testing.T) {
	stage := plan.Stage{Addon: "coredns", Refusals: []string{"it is refused"}, Objects: []plan.Object{{Action: "update", Diff: strings.Repeat("+a line\n", 20_000)}}}
	review := func(p *Printer) { p.Review(&plan.Plan{Stages: []plan.Stage{stage}}) }
	if got := markdownOf(t, review); !strings.Contains(got, "it is refused") || !strings.Contains(got, "The diffs do not fit") {
		t.Errorf("without its diffs it is:\n%.500s", got)
	}
	stage.Settings = make([]plan.Setting, 20_000)
	if got := markdownOf(t, review); len(got) > 65_536 || !strings.Contains(got, "```\n\n**") || !strings.HasPrefix(got, "### kubetend: refused") {
		t.Errorf("it has %d bytes, and ends in:\n%s", len(got), got[len(got)-300:])
	}
}
