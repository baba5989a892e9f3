package terraform

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// model is the configuration and the state of kubetend_addons.
type model struct {
	Declaration       types.String `tfsdk:"declaration"`
	AllowModeChange   types.Bool   `tfsdk:"allow_mode_change"`
	AllowOutage       types.Bool   `tfsdk:"allow_outage"`
	AllowUnproven     types.Bool   `tfsdk:"allow_unproven"`
	SkipNative        types.Bool   `tfsdk:"skip_native"`
	RollbackOnDestroy types.Bool   `tfsdk:"rollback_on_destroy"`
	ReadyTimeout      types.String `tfsdk:"ready_timeout"`

	ID       types.String `tfsdk:"id"`
	Revision types.Int64  `tfsdk:"revision"`
	Drift    types.List   `tfsdk:"drift"`
	Unproven types.List   `tfsdk:"unproven"`
}

func (*addons) Metadata(_ context.Context, request resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_addons"
}

func (*addons) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	option := func(description string) schema.BoolAttribute {
		return schema.BoolAttribute{Optional: true, Description: description}
	}
	lines := func(description string) schema.ListAttribute {
		return schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: description}
	}
	response.Schema = schema.Schema{
		Description: "The whole declaration of one cluster's add-ons.",
		Attributes: map[string]schema.Attribute{
			"declaration":         schema.StringAttribute{Required: true, Description: "A CoreAddons in YAML, as for kubetend apply -f."},
			"allow_mode_change":   option("Accept a change of kube-proxy's mode, which drops traffic for a moment on each node."),
			"allow_outage":        option("Accept a change that takes an add-on, or some traffic, from clients that use it."),
			"allow_unproven":      option("Go on where the processes cannot be asked or no probe can run."),
			"skip_native":         option("Apply the rest where some settings can only be made by their owner."),
			"rollback_on_destroy": option("On destroy, roll back what this resource has applied. By default, destroy changes nothing."),
			"ready_timeout":       schema.StringAttribute{Optional: true, Description: "How long to wait for a new cluster's endpoint, access and add-ons; 10m by default."},

			"id":       schema.StringAttribute{Computed: true, Description: "The cluster's identity, which is the UID of its namespace kube-system."},
			"revision": schema.Int64Attribute{Computed: true, Description: "The revision in kubetend history that the last apply left in effect."},
			"drift":    lines("What the last refresh found to differ from the declaration. An apply repairs it."),
			"unproven": lines("What the last apply could not confirm."),
		},
	}
}

func (m model) request() (engine.Request, error) {
	input, err := declaration.Read("declaration", strings.NewReader(m.Declaration.ValueString()))
	if err == nil && !input.Complete() {
		err = errors.New("declaration holds no CoreAddons; begin it with apiVersion: " + v1alpha1.APIVersion + " and kind: " + v1alpha1.Kind)
	}
	return engine.Request{Input: input}, err
}

func (m model) readyTimeout() (time.Duration, error) {
	return duration("ready_timeout", m.ReadyTimeout, 10*time.Minute)
}

func (m model) allowed() (flags []risk.Flag) {
	for flag, allowed := range map[risk.Flag]types.Bool{risk.ModeChange: m.AllowModeChange, risk.Outage: m.AllowOutage, risk.Unproven: m.AllowUnproven} {
		if allowed.ValueBool() {
			flags = append(flags, flag)
		}
	}
	return flags
}

// listOf masks lines, since they may quote what was read from the cluster.
func listOf(lines []string) types.List {
	values := []attr.Value{}
	for _, line := range lines {
		values = append(values, types.StringValue(inAttributes.Replace(redact.Message(line))))
	}
	return types.ListValueMust(types.StringType, values)
}
