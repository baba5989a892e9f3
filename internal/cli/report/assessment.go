package report

import (
	"fmt"

	"github.com/fatih/color"

	"github.com/kubetend/kubetend/internal/addon"
)

func (p *Printer) assessment(a *addon.Assessment) {
	colours := map[addon.Safety]color.Attribute{addon.Safe: color.FgGreen, addon.SafetyUnknown: color.FgYellow, addon.Unsafe: color.FgRed}
	p.line("\n%s", p.paint(color.Bold, fmt.Sprintf("Verdict on %s: %s", a.Target, a.Verdict)))
	if len(a.Risks) == 0 {
		p.line("  nothing that is set here changes or is erased")
	}
	for _, r := range a.Risks {
		p.line("  %s%s [%s]", p.paint(colours[r.Verdict], fmt.Sprintf("%-10s", r.Verdict)), clean(r.Subject), r.ID)
		p.line("            %s", clean(r.Evidence))
		if r.Fix != "" {
			p.line("            fix: %s", clean(r.Fix))
		}
	}
}
