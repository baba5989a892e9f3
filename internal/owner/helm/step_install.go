package helm

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/step"
)

// Install is the step that runs helm install, over objects that are already as the chart has them.
type Install plan.Release

var _ = step.Register[Install]()

// Key implements step.Step.
func (*Install) Key() string { return "install" }

// Describe implements step.Step.
func (i *Install) Describe(e *step.Effects) {
	e.Need(secretsIn(i.Namespace), "list", "create", "update", "delete")
	e.AffectClients()
}

// Undo implements step.Step.
func (i *Install) Undo() step.List { return step.List{(*Forget)(i)} }

// Run implements step.Step.
func (i *Install) Run(ctx context.Context, env *step.Env) error {
	c, ok := step.ConnectionOf[Connection](env)
	if !ok || c.Adoption.Chart == nil {
		return errors.New("only the adopt command that began this revision can run Helm; run it again")
	}
	start := time.Now()
	env.Report(step.Event{Mark: step.Working, Subject: "helm install", Detail: "release " + i.Name})
	if err := i.clearName(ctx, env); err != nil {
		return err
	}
	if err := i.install(ctx, env, c); err != nil {
		return err
	}
	records, err := recordsOf(ctx, env.Objects, plan.Release(*i))
	if err != nil {
		return err
	}
	if len(records) != 1 || records[0].Labels["status"] != "deployed" {
		return fmt.Errorf("helm reported success, but this cluster has no deployed release %s; does helm use another context or driver?", i.Name)
	}
	env.Report(step.Event{Mark: step.Done, Subject: "helm install", Detail: "release " + i.Name + " is deployed", Elapsed: time.Since(start)})
	return nil
}

// clearName drops the record that a crash in this step has left, since Helm refuses to install a release that has a record.
// Any other record is someone else's.
func (i *Install) clearName(ctx context.Context, env *step.Env) error {
	records, err := recordsOf(ctx, env.Objects, plan.Release(*i))
	switch {
	case err != nil:
		return &step.NotSentError{Cause: err}
	case len(records) == 0:
		return nil
	case !env.Resumed || len(records) > 1:
		return installedByOthers(i.Name)
	}
	return (*Forget)(i).Run(ctx, env)
}

// install runs Helm, which writes its chart over whatever an object holds. So it first checks that the chart
// and the objects are still as planned, and afterwards restores any edit by another writer that Helm overwrote.
func (i *Install) install(ctx context.Context, env *step.Env, c Connection) error {
	helm, release, planned := c.Helm, plan.Release(*i), c.Adoption.Chart
	helm.Version = planned.Version
	cluster, err := capabilitiesOf(ctx, c.Client)
	if err != nil {
		return err
	}
	flags := cluster.flags()
	manifest, err := helm.render(ctx, release, []byte(planned.Values), flags)
	if err != nil {
		return err
	}
	if digestOf(manifest) != planned.Rendered {
		return errors.New("the chart no longer renders what was planned and proven; run adopt again")
	}
	if err := createMissingCRDs(ctx, env, helm, release, []byte(planned.Values), flags); err != nil {
		return err
	}
	var checked []*unstructured.Unstructured
	for _, ref := range c.Adoption.Fields.Objects {
		live, err := env.Fetch(ctx, ref)
		if err != nil {
			return fmt.Errorf("read %s: %w", ref, err)
		}
		if err := checkAsRendered(c.Adoption, live); err != nil {
			return err
		}
		checked = append(checked, live)
	}
	failure := helm.install(ctx, release, []byte(planned.Values))
	for _, before := range checked {
		failure = errors.Join(failure, restoreOverwritten(context.WithoutCancel(ctx), env, before))
	}
	return failure
}

// createMissingCRDs does with the chart's crds folder what Helm 3 does: it creates those that the cluster lacks, and
// never changes or deletes one.
func createMissingCRDs(ctx context.Context, env *step.Env, helm Program, release plan.Release, values []byte, flags []string) error {
	manifest, err := helm.render(ctx, release, values, append(flags, "--include-crds"))
	if err != nil {
		return err
	}
	objects, err := parse(manifest)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if obj.GetKind() != "CustomResourceDefinition" {
			continue
		}
		if _, err = env.Fetch(ctx, object.RefOf(obj)); apierrors.IsNotFound(err) {
			err = (&step.Create{Object: obj}).Run(ctx, env)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
