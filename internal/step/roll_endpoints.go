package step

import (
	"context"
	"fmt"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// slicePatience is how long the EndpointSlice controller gets to catch up with the pods.
const slicePatience = 10 * time.Second

// awaitNodes waits until Services send traffic only to the new pods. Until then, a terminating pod could still answer
// with its old settings.
func (d *deploymentRoll) awaitNodes(ctx context.Context) error {
	if d.EndOld {
		pods, err := d.listRetired(ctx)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			d.outgoing.Insert(pod.UID)
		}
	}
	stale := poll(ctx, slicePatience, func() (bool, error) {
		all, err := FetchAll[discoveryv1.EndpointSlice](ctx, d.Objects, slicesIn(d.Workload.Namespace), "")
		// If the user may not list EndpointSlices, the wait is skipped. They normally catch up within moments.
		return apierrors.IsForbidden(err) || err == nil && d.followedBy(all), nil
	})
	behind := d.Processes.AwaitRules(ctx, min(d.Lag.Duration, d.Timeout.Duration), d.EndOld)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mayLose := d.Undoing || d.AllowOutage
	if len(behind) > 0 && !mayLose {
		return fmt.Errorf("kube-proxy on %s is behind with its rules, and still sends to the old pods of %s; see its log, or %s", wording.Some(behind), d.Workload.Name, risk.HowToAcceptOutage(d.BriefOutage))
	}
	if stale != nil && d.EndOld && !mayLose {
		return fmt.Errorf("the EndpointSlices do not follow the new pods of %s; is kube-controller-manager at work?", d.Workload.Name)
	}
	if stale != nil {
		d.Unproven("the EndpointSlices were not seen to follow the new pods of " + d.Workload.Name + "; is kube-controller-manager at work?")
	}
	for _, node := range behind {
		d.Unproven("kube-proxy on node " + node + " is behind with its rules, and may still send to the old pods of " + d.Workload.Name + "; see its log")
	}
	return nil
}

func (d *deploymentRoll) followedBy(endpointSlices []*discoveryv1.EndpointSlice) bool {
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			if endpoint.TargetRef == nil {
				continue
			}
			_, proven := d.proven[endpoint.TargetRef.UID]
			outgoing := d.outgoing.Has(endpoint.TargetRef.UID)
			ready := ptr.Deref(endpoint.Conditions.Ready, true) && !ptr.Deref(endpoint.Conditions.Terminating, false)
			if outgoing && ready || proven && !outgoing && !ready {
				return false
			}
		}
	}
	return true
}
