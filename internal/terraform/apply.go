package terraform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/text/redact"
)

const (
	// ownKey names, in the private state, the revisions that the resource has applied.
	ownKey = "revisions"

	notApplied = "The declaration is not applied"
)

func (a *addons) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	var m model
	if response.Diagnostics.Append(request.Plan.Get(ctx, &m)...); response.Diagnostics.HasError() {
		return
	}
	if own, ok := a.apply(ctx, &m, model{}, &response.Diagnostics); ok {
		response.Diagnostics.Append(response.State.Set(ctx, m)...)
		response.Diagnostics.Append(response.Private.SetKey(ctx, ownKey, object.JSON(own))...)
	}
}

// Update leaves the earlier state in place when it fails.
func (a *addons) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	var m, prior model
	response.Diagnostics.Append(request.Plan.Get(ctx, &m)...)
	if response.Diagnostics.Append(request.State.Get(ctx, &prior)...); response.Diagnostics.HasError() {
		return
	}
	own, ok := a.apply(ctx, &m, prior, &response.Diagnostics)
	if !ok {
		return
	}
	if m.ID.Equal(prior.ID) {
		own = append(ownRevisions(ctx, request.Private, &response.Diagnostics), own...)
	}
	response.Diagnostics.Append(response.State.Set(ctx, m)...)
	response.Diagnostics.Append(response.Private.SetKey(ctx, ownKey, object.JSON(own))...)
}

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
}

func ownRevisions(ctx context.Context, private privateState, diagnostics *diag.Diagnostics) (own []int) {
	stored, problems := private.GetKey(ctx, ownKey)
	if diagnostics.Append(problems...); stored != nil {
		fail(diagnostics, "The state cannot be read", json.Unmarshal(stored, &own))
	}
	return own
}

// apply makes the cluster match m, and fills in what m computes. It returns the revision that it has made, if any.
func (a *addons) apply(ctx context.Context, m *model, prior model, diagnostics *diag.Diagnostics) (own []int, ok bool) {
	declared, err := m.request()
	if fail(diagnostics, notApplied, err) {
		return nil, false
	}
	e, id, err := a.awaitCluster(ctx, *m, declared)
	if err == nil && !m.ID.IsUnknown() && m.ID.ValueString() != id {
		err = errors.New("the provider now reaches another cluster than the plan was made for; plan again")
	}
	if err == nil && prior.ID.ValueString() == id {
		declared.Sets, err = releases(prior, declared)
	}
	var start int
	if err == nil {
		start, err = head(ctx, e)
	}
	if fail(diagnostics, notApplied, err) {
		return nil, false
	}
	result := run(ctx, e, declared, *m, diagnostics)
	if result == nil {
		return nil, false
	}
	m.ID, m.Drift, m.Unproven = types.StringValue(id), listOf(nil), listOf(result.Unproven)
	m.Revision = types.Int64Value(int64(cmp.Or(result.Revision, start)))
	if own = []int{}; result.Revision > start {
		own = append(own, result.Revision)
	}
	return own, true
}

func head(ctx context.Context, e *engine.Engine) (int, error) {
	history, err := e.History(ctx)
	return history.State().Head, err
}

// releases returns the settings that give back the add-ons which the resource no longer declares. A command leaves an
// add-on that its file omits as it is, but to Terraform, what is no longer in the configuration is meant to go.
func releases(prior model, now engine.Request) (sets []string, _ error) {
	// An imported declaration may hold masks, which Resolve refuses. Only its sections matter here.
	prior.Declaration = types.StringValue(strings.ReplaceAll(prior.Declaration.ValueString(), redact.Mask, "masked"))
	earlier, err := prior.request()
	if err != nil {
		return nil, err
	}
	before, beforeErr := earlier.Input.Resolve(v1alpha1.Spec{}, nil)
	after, afterErr := now.Input.Resolve(v1alpha1.Spec{}, nil)
	for _, field := range builtin.Addons().NamedIn(before).Where(func(a addon.Addon) bool { return !a.Named(after) }).Fields() {
		sets = append(sets, field+"={}")
	}
	return sets, errors.Join(beforeErr, afterErr)
}

// Delete forgets the declaration, and rolls it back only where that is asked for.
func (a *addons) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	const summary = "The declaration is not rolled back"
	var m model
	if response.Diagnostics.Append(request.State.Get(ctx, &m)...); response.Diagnostics.HasError() || !m.RollbackOnDestroy.ValueBool() {
		return
	}
	e, id, err := a.connection.open(ctx)
	if fail(&response.Diagnostics, summary, err) || id != m.ID.ValueString() {
		return
	}
	own := ownRevisions(ctx, request.Private, &response.Diagnostics)
	inEffect, err := revisionsInEffect(ctx, e)
	start, reached := 0, false
	for _, entry := range inEffect {
		switch {
		case slices.Contains(own, entry.Revision):
			reached = true
		case reached:
			err = fmt.Errorf("%s has since applied revision %d, which a rollback would take back too; run kubetend rollback yourself, or set rollback_on_destroy = false", entry.By, entry.Revision)
		default:
			start = entry.Revision
		}
	}
	if !fail(&response.Diagnostics, summary, err) && reached {
		run(ctx, e, engine.Rollback{To: &start}, m, &response.Diagnostics)
	}
}

// run runs a command, and returns its result if that is a success. A failure comes with all that the command line would
// have printed, since Terraform shows no progress of a provider.
func run(ctx context.Context, e *engine.Engine, command engine.Command, m model, diagnostics *diag.Diagnostics) *engine.Result {
	printed := &transcript{log: func(line string) { tflog.Info(ctx, line) }}
	printer := report.New(printed)
	progress := report.NewProgress(printer)
	host, _ := os.Hostname() // the name is for people, and may be partial
	result, err := e.Apply(ctx, command, engine.Options{
		Identity: fmt.Sprintf("terraform@%s (pid %d)", host, os.Getpid()), Allowed: m.allowed(), SkipNative: m.SkipNative.ValueBool(),
		Show: func(p *plan.Plan) { printer.Plan(withoutSettings(*p), false) }, Confirm: context.Cause, Report: progress.Report,
	})
	progress.Close()
	if err != nil {
		fail(diagnostics, "The change is refused", fmt.Errorf("%s%w", printed, err))
		return nil
	}
	printer.Result(result, "kubetend")
	switch result.Outcome {
	case engine.Undone:
		fail(diagnostics, "The change failed and was undone", errors.New(printed.String()))
		return nil
	case engine.Stuck:
		fail(diagnostics, "The change failed and could not be undone", errors.New(printed.String()))
		return nil
	}
	if result.Plan != nil && result.Outcome != engine.Unchanged {
		for _, stage := range result.Plan.Stages {
			warn(diagnostics, "Warnings and notes about "+stage.Addon, slices.Concat(stage.Warnings, stage.Notes))
		}
	}
	warn(diagnostics, "The checks found faults that the change did not cause, or that were accepted", result.Findings)
	warn(diagnostics, "Parts of the change are unproven", result.Unproven)
	warn(diagnostics, "Only their owner can make these settings", result.Skipped)
	return result
}

// withoutSettings keeps declared values out of messages, since a provider is not told which are marked as sensitive.
// Terraform's own plan has shown the others.
func withoutSettings(p plan.Plan) *plan.Plan {
	p.Stages = slices.Clone(p.Stages)
	for i := range p.Stages {
		p.Stages[i].Settings = nil
	}
	return &p
}

// transcript keeps what is printed, and passes it on to Terraform's log.
type transcript struct {
	strings.Builder
	log func(line string)
}

func (t *transcript) Write(text []byte) (int, error) { return t.WriteString(string(text)) }

func (t *transcript) WriteString(text string) (int, error) {
	t.log(strings.TrimSuffix(text, "\n"))
	return t.Builder.WriteString(text)
}
