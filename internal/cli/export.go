package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/manifest/export"
)

func (a *app) export() *cobra.Command {
	var format, dir, from string
	formats := []string{string(export.Kustomize), string(export.Helm), declarationFormat}
	cmd := &cobra.Command{
		Use:   "export [ADDON] --format kustomize|helm|declaration [--dir DIR]",
		Short: "Write live add-ons as a declaration, a kustomization or a chart, ready for git",
		Long: `Export only reads the cluster, and leaves secrets out.

A declaration has what differs from the stock add-ons, and goes to stdout. It is of
all add-ons unless some are named. A kustomization or a chart reproduces one add-on
as it runs, with the cluster's own values apart, and goes into --dir.

Add-ons: ` + strings.Join(builtin.Addons().Workloads().Names(), ", "),
		Example: a.examples(
			"Capture a cluster's hand edits", "export --format declaration > captured.yaml",
			"Keep CoreDNS in git", "export coredns --format kustomize --dir coredns",
			"Make a chart of kube-proxy from a dump", "export kube-proxy --format helm --dir chart --from dump.yaml"),
		ValidArgs: builtin.Addons().Workloads().Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case format == declarationFormat:
				return a.capture(cmd, args, from)
			case len(args) != 1:
				return fmt.Errorf("export takes one add-on: %s", strings.Join(builtin.Addons().Workloads().Names(), ", "))
			case !slices.Contains(formats, format):
				return errors.New("pass --format kustomize, helm or declaration")
			}
			if err := checkUnused(dir); err != nil {
				return err
			}
			e, err := a.engine(from)
			if err != nil {
				return err
			}
			result, err := e.Export(cmd.Context(), args[0], export.Format(format))
			if err != nil {
				return err
			}
			if err := writeFiles(dir, result.Files); err != nil {
				return fmt.Errorf("write the export: %w; empty %s and try again", err, dir)
			}
			for _, note := range result.Notes {
				report.New(a.ErrOut).Text("note: " + note + "\n")
			}
			for _, secret := range result.Secrets {
				report.New(a.ErrOut).Text("warning: a secret was left out; before use, " + secret + "\n")
			}
			return show(a, result, func(p *report.Printer) { p.Text(a.exported(result, dir)) })
		},
	}
	cmd.Flags().StringVar(&format, "format", "", "write in this `form`: kustomize, helm or declaration")
	cmd.Flags().StringVar(&dir, "dir", "", "write into this `folder`, which must be new or empty")
	complete(cmd, "format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.MarkFlagDirname("dir") // the flag exists
	addFrom(cmd, &from)
	return cmd
}

func (a *app) exported(result *export.Result, dir string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Wrote %s to %s:\n", result.Addon, dir)
	for _, file := range result.Files {
		fmt.Fprintf(&text, "  %s\n", file.Path)
	}
	if result.Format == export.Helm {
		fmt.Fprintf(&text, "Hand it to Helm: %s adopt %s --chart %s\n", a.name, result.Addon, asPath(dir))
	} else {
		fmt.Fprintf(&text, "Compare it with the cluster: kubectl diff -k %s\n", dir)
	}
	return text.String()
}

// asPath prefixes a relative folder with ./, so that Helm does not mistake it for repo/chart.
func asPath(dir string) string {
	if filepath.IsAbs(dir) || strings.HasPrefix(dir, ".") {
		return dir
	}
	return "./" + dir
}

func checkUnused(dir string) error {
	if dir == "" {
		return errors.New("pass --dir, with a folder that is new or empty")
	}
	entries, err := os.ReadDir(dir)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("--dir: %w; name a folder that is new or empty", err)
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty, and export overwrites nothing; name a folder that is new or empty", dir)
	}
	return nil
}

// writeFiles stays inside dir and overwrites nothing, whatever names a dump holds.
func writeFiles(dir string, files []export.File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		path := filepath.FromSlash(file.Path)
		if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		out, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = out.Write(file.Content)
		if err := errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
	return nil
}
