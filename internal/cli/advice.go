package cli

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// command returns the kubetend command line, with the flags that select this cluster, for use in advice. Without
// those flags, the suggested command would run against the current context.
func (a *app) command() string {
	c, command := a.connection, a.name
	for _, flag := range []struct{ name, value string }{
		{"kubeconfig", *c.KubeConfig}, {"context", *c.Context}, {"cluster", *c.ClusterName},
		{"server", redact.Text(*c.APIServer)}, {"eks-cluster", a.aws.Override.Cluster},
	} {
		if flag.value != "" {
			command += " --" + flag.name + " " + shellWord(flag.value)
		}
	}
	return command
}

// address makes the commands in a result's next step target this cluster, by replacing "kubetend" with command.
func address(result *engine.Result, command string) {
	if result != nil {
		result.Next = strings.ReplaceAll(result.Next, "kubetend ", command+" ")
		result.WayBack = strings.ReplaceAll(result.WayBack, "kubetend ", command+" ")
	}
}

func shellWord(text string) string {
	quoted, err := syntax.Quote(text, syntax.LangPOSIX)
	if err != nil {
		return strconv.Quote(text)
	}
	return quoted
}
