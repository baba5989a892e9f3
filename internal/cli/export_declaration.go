package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
)

const declarationFormat = "declaration"

func (a *app) capture(cmd *cobra.Command, names []string, from string) error {
	if cmd.Flags().Changed("dir") {
		return errors.New("a declaration is one file, and goes to stdout; drop --dir, and add > FILE")
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(engine.Capturable(), name) }); i >= 0 {
		return fmt.Errorf("%q is no such add-on; name one of %s", names[i], strings.Join(engine.Capturable(), ", "))
	}
	e, err := a.engine(from)
	if err != nil {
		return err
	}
	result, err := e.Capture(cmd.Context(), names)
	if err != nil {
		return err
	}
	report.New(a.ErrOut).Captured(result)
	if a.output != "" {
		return show(a, result, nil)
	}
	_, err = fmt.Fprint(a.Out, result.Text())
	return err
}
