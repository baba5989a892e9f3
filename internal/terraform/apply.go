package terraform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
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
)

const (
	// startKey names, in the private state, the revision that was in effect before the resource first applied.
	startKey = "start"
	// author begins the name under which the provider's revisions stand in the journal.
	author = "terraform@"

	notApplied = "The declaration is not applied"
)

func (a *addons) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	var m model
	if response.Diagnostics.Append(request.Plan.Get(ctx, &m)...); response.Diagnostics.HasError() {
		return
	}
	if start, ok := a.apply(ctx, &m, model{}, &response.Diagnostics); ok {
		response.Diagnostics.Append(response.State.Set(ctx, m)...)
		response.Diagnostics.Append(response.Private.SetKey(ctx, startKey, object.JSON(start))...)
	}
}

// Update leaves the earlier state in place when it fails.
func (a *addons) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	var m, prior model
	response.Diagnostics.Append(request.Plan.Get(ctx, &m)...)
	if response.Diagnostics.Append(request.State.Get(ctx, &prior)...); response.Diagnostics.HasError() {
		return
	}
	start, ok := a.apply(ctx, &m, prior, &response.Diagnostics)
	if !ok {
		return
	}
	response.Diagnostics.Append(response.State.Set(ctx, m)...)
	if !m.ID.Equal(prior.ID) {
		response.Diagnostics.Append(response.Private.SetKey(ctx, startKey, object.JSON(start))...)
	}
}

// apply makes the cluster match m, and fills in what m computes. It returns the revision that was in effect before.
func (a *addons) apply(ctx context.Context, m *model, prior model, diagnostics *diag.Diagnostics) (start int, ok bool) {
	declared, err := m.request()
	if fail(diagnostics, notApplied, err) {
		return 0, false
	}
	e, id, err := a.awaitCluster(ctx, *m, declared)
	if err == nil && !m.ID.IsUnknown() && m.ID.ValueString() != id {
		err = errors.New("the provider now reaches another cluster than the plan was made for; plan again")
	}
	if err == nil && prior.ID.ValueString() == id {
		declared.Sets, err = releases(prior, declared)
	}
	if err == nil {
		start, err = head(ctx, e)
	}
	if fail(diagnostics, notApplied, err) {
		return 0, false
	}
	result := run(ctx, e, declared, *m, diagnostics)
	if result == nil {
		return 0, false
	}
	m.ID, m.Drift, m.Unproven = types.StringValue(id), listOf(nil), listOf(result.Unproven)
	m.Revision = types.Int64Value(int64(cmp.Or(result.Revision, start)))
	return start, true
}

func head(ctx context.Context, e *engine.Engine) (int, error) {
	history, err := e.History(ctx)
	return history.State().Head, err
}

// releases returns the settings that give back the add-ons which the resource no longer declares. A command leaves an
// add-on that its file omits as it is, but to Terraform, what is no longer in the configuration is meant to go.
func releases(prior model, now engine.Request) (sets []string, _ error) {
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
	stored, problems := request.Private.GetKey(ctx, startKey)
	response.Diagnostics.Append(problems...)
	var start int
	if fail(&response.Diagnostics, summary, json.Unmarshal(stored, &start)) {
		return
	}
	inEffect, err := revisionsInEffect(ctx, e)
	ours := 0
	for _, entry := range inEffect {
		switch {
		case entry.Revision <= start:
		case strings.HasPrefix(entry.By, author):
			ours++
		case ours > 0:
			err = fmt.Errorf("%s has since applied revision %d, which a rollback would take back too; run kubetend rollback yourself, or set rollback_on_destroy = false", entry.By, entry.Revision)
		default:
			start = entry.Revision
		}
	}
	if !fail(&response.Diagnostics, summary, err) && ours > 0 {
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
		Identity: fmt.Sprintf("%s%s (pid %d)", author, host, os.Getpid()), Allowed: m.allowed(), SkipNative: m.SkipNative.ValueBool(),
		Show: func(p *plan.Plan) { printer.Plan(p, false) }, Confirm: context.Cause, Report: progress.Report,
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
			warn(diagnostics, "Warnings about "+stage.Addon, stage.Warnings)
		}
	}
	warn(diagnostics, "The checks found faults that the change did not cause, or that were accepted", result.Findings)
	warn(diagnostics, "Parts of the change are unproven", result.Unproven)
	warn(diagnostics, "Only their owner can make these settings", result.Skipped)
	return result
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
