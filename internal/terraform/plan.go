package terraform

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// addons is the resource kubetend_addons.
type addons struct{ connection *connection }

var _ interface {
	resource.ResourceWithConfigure
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
} = &addons{}

func (a *addons) Configure(_ context.Context, request resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	a.connection, _ = request.ProviderData.(*connection) // nil during validation
}

func (a *addons) reachable() bool { return a.connection != nil && !a.connection.unknown }

// ValidateConfig makes the checks of kubetend validate, which need no cluster.
func (*addons) ValidateConfig(ctx context.Context, request resource.ValidateConfigRequest, response *resource.ValidateConfigResponse) {
	var m model
	if response.Diagnostics.Append(request.Config.Get(ctx, &m)...); response.Diagnostics.HasError() {
		return
	}
	_, err := m.readyTimeout()
	if fail(&response.Diagnostics, "The timeout is not valid", err) || m.Declaration.IsUnknown() {
		return
	}
	declared, err := m.request()
	if err == nil {
		_, err = engine.Validate(ctx, declared, 0)
	}
	fail(&response.Diagnostics, "The declaration is not valid", err)
}

// ModifyPlan plans an update where a refresh has found drift, or where the cluster may be another one by then.
func (a *addons) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	if request.Plan.Raw.IsNull() {
		return
	}
	var planned, prior model
	response.Diagnostics.Append(request.Plan.Get(ctx, &planned)...)
	exists := !request.State.Raw.IsNull()
	if exists {
		response.Diagnostics.Append(request.State.Get(ctx, &prior)...)
	}
	if response.Diagnostics.HasError() {
		return
	}
	planned.Drift, planned.ID = listOf(nil), types.StringUnknown()
	// Terraform plans again during the apply, with no refresh, once the provider's configuration is known. Only asking
	// the cluster shows then whether it is still the same one.
	if exists && a.reachable() {
		if _, id, err := a.connection.open(ctx); err == nil && id == prior.ID.ValueString() {
			planned.ID = prior.ID
		}
	}
	if len(prior.Drift.Elements()) > 0 || planned.ID.IsUnknown() {
		planned.Revision, planned.Unproven = types.Int64Unknown(), types.ListUnknown(types.StringType)
	}
	response.Diagnostics.Append(response.Plan.Set(ctx, planned)...)
}

// Read reports drift. It keeps the state as it is while the provider's configuration is not known.
func (a *addons) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	var m model
	if response.Diagnostics.Append(request.State.Get(ctx, &m)...); response.Diagnostics.HasError() || !a.reachable() {
		return
	}
	e, id, err := a.connection.open(ctx)
	if fail(&response.Diagnostics, "The cluster cannot be read", err) {
		return
	}
	if id != m.ID.ValueString() {
		response.State.RemoveResource(ctx)
		return
	}
	drift, err := driftOf(ctx, e, m)
	if fail(&response.Diagnostics, "The add-ons cannot be read", err) {
		return
	}
	m.Drift = listOf(drift)
	response.Diagnostics.Append(response.State.Set(ctx, m)...)
}

// driftOf names what an apply would change. It gives paths and no values, so that nothing of the cluster's gets into the state.
func driftOf(ctx context.Context, e *engine.Engine, m model) (drift []string, _ error) {
	if strings.Contains(m.Declaration.ValueString(), redact.Mask) {
		return []string{"the secrets that the import has masked"}, nil
	}
	declared, err := m.request()
	if err != nil {
		return nil, err
	}
	p, err := e.Plan(ctx, declared)
	// An error here would block the very apply that mends the declaration.
	if invalid, ok := errors.AsType[*setting.Invalid](err); ok {
		return []string{invalid.Path}, nil
	}
	switch {
	case err != nil:
		return nil, err
	case p.Recovery != "":
		return []string{"an unfinished revision"}, nil
	}
	for _, stage := range p.Stages {
		before := len(drift)
		for _, s := range stage.Settings {
			if s.Changes && (s.Route != plan.Native || !m.SkipNative.ValueBool()) {
				drift = append(drift, s.Path)
			}
		}
		if len(drift) == before && stage.HasSteps() {
			drift = append(drift, stage.Addon)
		}
	}
	return slices.Compact(drift), nil
}

// ImportState takes the declaration that is in force, with its secrets masked.
func (a *addons) ImportState(ctx context.Context, request resource.ImportStateRequest, response *resource.ImportStateResponse) {
	const summary = "The declaration cannot be imported"
	e, id, err := a.connection.open(ctx)
	if fail(&response.Diagnostics, summary, err) {
		return
	}
	if request.ID != v1alpha1.Name && request.ID != id {
		fail(&response.Diagnostics, summary, errors.New("the ID is "+v1alpha1.Name+", or the UID of the cluster's namespace kube-system"))
		return
	}
	inEffect, err := revisionsInEffect(ctx, e)
	if err == nil && len(inEffect) == 0 {
		err = errors.New("kubetend has applied nothing to this cluster; begin with kubetend export --format declaration, and apply that")
	}
	if fail(&response.Diagnostics, summary, err) {
		return
	}
	last := inEffect[len(inEffect)-1]
	text, err := yaml.Marshal(document{v1alpha1.APIVersion, v1alpha1.Kind, last.Declaration})
	if fail(&response.Diagnostics, summary, err) {
		return
	}
	response.Diagnostics.Append(response.State.Set(ctx, model{
		Declaration: types.StringValue(string(text)), ID: types.StringValue(id), Revision: types.Int64Value(int64(last.Revision)),
		Drift: listOf(nil), Unproven: listOf(last.Unproven),
	})...)
	if bytes.Contains(text, []byte(redact.Mask)) {
		warn(&response.Diagnostics, "The imported declaration lacks its secrets", []string{"In your configuration, write the real value in place of each " + redact.Mask + "."})
	}
}

type document struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Spec       json.RawMessage `json:"spec"`
}

// revisionsInEffect lists the applies that have not been rolled back, oldest first.
func revisionsInEffect(ctx context.Context, e *engine.Engine) ([]engine.Entry, error) {
	entries, err := e.Revisions(ctx)
	return slices.DeleteFunc(entries, func(entry engine.Entry) bool { return !entry.InEffect }), err
}
