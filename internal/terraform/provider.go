// Package terraform is the Terraform provider. Like a command, its resource reads a declaration, calls the engine and
// words the result.
package terraform

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/program/version"
)

type kubetend struct{}

// New returns the provider.
func New() provider.Provider { return kubetend{} }

func (kubetend) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName, response.Version = "kubetend", version.String()
}

func (kubetend) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	text := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, Description: description}
	}
	response.Schema = schema.Schema{
		Description: "Changes kube-proxy, CoreDNS, the VPC CNI and aws-auth with a canary, proof and undo.",
		Attributes: map[string]schema.Attribute{
			"config_path":            text("The kubeconfig file. KUBECONFIG and ~/.kube/config are never read unless this names them."),
			"config_context":         text("The context in that file, if not its current one."),
			"host":                   text("The API server's URL."),
			"cluster_ca_certificate": text("The certificate authority of host, in PEM."),
			"token":                  schema.StringAttribute{Optional: true, Sensitive: true, Description: "A bearer token for host. It must outlast the apply."},
		},
		Blocks: map[string]schema.Block{
			"exec": schema.SingleNestedBlock{
				Description: "A credential plugin for host, which is run whenever a token is needed.",
				Attributes: map[string]schema.Attribute{
					"api_version": text("The plugin's API version; client.authentication.k8s.io/v1beta1 by default."),
					"command":     text("The program."),
					"args":        schema.ListAttribute{Optional: true, ElementType: types.StringType, Description: "Its arguments."},
					"env":         schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, Description: "Further variables for it."},
				},
			},
			"eks": schema.SingleNestedBlock{
				Description: "The cluster in EKS. Without config_path and host, EKS gives the endpoint, and the AWS SDK signs the tokens.",
				Attributes: map[string]schema.Attribute{
					"cluster_name": text("The cluster's name."),
					"region":       text("Its region, if not the AWS configuration's."),
					"profile":      text("The AWS profile."),
					"role_arn":     text("A role to assume."),
					"timeout":      text("How long to wait for one operation of EKS; 15m by default."),
				},
			},
		},
	}
}

// Configure makes no connection, because the cluster may be created later in the same apply.
func (kubetend) Configure(ctx context.Context, request provider.ConfigureRequest, response *provider.ConfigureResponse) {
	c := &connection{unknown: !request.Config.Raw.IsFullyKnown(), login: &eksapi.Login{}}
	response.ResourceData = c
	if c.unknown {
		if request.ClientCapabilities.DeferralAllowed {
			response.Deferred = &provider.Deferred{Reason: provider.DeferredReasonProviderConfigUnknown}
		}
		return
	}
	if response.Diagnostics.Append(request.Config.Get(ctx, &c.settings)...); !response.Diagnostics.HasError() {
		fail(&response.Diagnostics, "The provider's configuration is not valid", c.check())
	}
}

func (kubetend) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return &addons{} }}
}

func (kubetend) DataSources(context.Context) []func() datasource.DataSource { return nil }
