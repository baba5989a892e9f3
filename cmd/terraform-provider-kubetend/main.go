// Command terraform-provider-kubetend is the provider kubetend/kubetend, for Terraform and OpenTofu.
package main

import (
	"context"
	"log"

	"github.com/go-logr/logr"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/klog/v2"

	"github.com/kubetend/kubetend/internal/terraform"
)

func main() {
	klog.SetLogger(logr.Discard())
	if err := providerserver.Serve(context.Background(), terraform.New, providerserver.ServeOpts{Address: "registry.terraform.io/kubetend/kubetend"}); err != nil {
		log.Fatal(err)
	}
}
