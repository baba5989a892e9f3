package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/report"
)

// build describes this binary.
type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print kubetend's version",
		Example: a.examples("As JSON", "version -o json"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			b := build{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
				b.Version = info.Main.Version
			}
			return show(a, b, func(p *report.Printer) { p.Text("kubetend " + b.Version + " " + b.Go + " " + b.Platform + "\n") })
		},
	}
}
