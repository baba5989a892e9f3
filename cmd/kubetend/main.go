// Command kubetend changes the add-ons that a Kubernetes distribution installs.
// Named kubectl-tend, it is also the kubectl plugin "kubectl tend".
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/klog/v2"

	"github.com/kubetend/kubetend/internal/cli"
)

func main() {
	klog.SetLogger(logr.Discard())
	// A reader that goes away, as in `kubetend apply | head`, must not end a rollout.
	signal.Ignore(syscall.SIGPIPE)
	// The first signal starts the undo; the second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
