// Package risk names the risks that an operator must accept before a change runs.
package risk

// Flag is the command-line flag that accepts one kind of risk.
type Flag string

// The flags.
const (
	ModeChange Flag = "--allow-mode-change"
	Outage     Flag = "--allow-outage"
	Unproven   Flag = "--allow-unproven"
)

// HowToAcceptOutage is the advice in an error about lost traffic. If the plan has only a brief outage, the flag was
// passed already, and accepts no other.
func HowToAcceptOutage(brief bool) string {
	if brief {
		return "pass " + string(Outage) + " with a change that does not restart the DNS cache, since here it accepts only that restart"
	}
	return "pass " + string(Outage)
}
