package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan/risk"
)

// OldRules says how to find, and to remove, the rules that a proxy has left on a node.
type OldRules struct {
	// Pod runs on the node's network. Its one container is copied for each command.
	Pod   *corev1.Pod `json:"pod"`
	Signs []Sign      `json:"signs"`
	// Prints is a command that always prints. It shows up a node whose logs are all empty.
	Prints []string `json:"prints"`
	// Remove is the command that removes the rules, those in use too.
	Remove []string `json:"remove"`
	// RemovedAtStart is set where the proxy removes old rules as it starts, so that a restart may be enough.
	RemovedAtStart bool `json:"removedAtStart,omitempty"`
}

// Sign is a command whose output has a line that matches Pattern while some rules are there.
type Sign struct {
	What    string   `json:"what"`
	Command []string `json:"command"`
	Pattern string   `json:"pattern"`
	// Optional is set where the command may fail, as when the image lacks it.
	Optional bool `json:"optional,omitempty"`
}

// removals is how often rules are removed at most. A proxy that runs may write its own again in between, and so keep old
// chains in use.
const removals = 2

// logReads is how often a log is read at most, since a read can fail or come before the runtime has written it.
const logReads = 3

func (o *OldRules) describe(e *Effects) {
	pods := PodsIn(o.Pod.Namespace)
	e.Need(pods, "create", "delete")
	e.ProofRights = append(e.ProofRights, Right{"get", pods, "log"})
}

// find returns what is left on a node.
func (o *OldRules) find(ctx context.Context, env *Env, node string, timeout time.Duration) (left []string, err error) {
	commands := [][]string{o.Prints}
	for _, sign := range o.Signs {
		commands = append(commands, sign.Command)
	}
	err = o.run(ctx, env, node, timeout, commands, func(pod *corev1.Pod) error {
		outputs := make([][]string, len(commands))
		for i, container := range pod.Spec.Containers {
			var err error
			for range logReads {
				if outputs[i], err = env.Processes.Log(ctx, pod, corev1.PodLogOptions{Container: container.Name}); len(outputs[i]) > 0 {
					break
				}
			}
			// An optional command that could not start may have no log.
			if err != nil && succeeded(pod, i) {
				return fmt.Errorf("the log of the pod that looks for them cannot be read: %w", err)
			}
		}
		if len(outputs[0]) == 0 {
			return errors.New("the log of the pod that looks for them is empty")
		}
		for i, sign := range o.Signs {
			pattern, err := regexp.Compile(sign.Pattern)
			switch {
			case err != nil:
				return err
			case !succeeded(pod, i+1) && !sign.Optional:
				return fmt.Errorf("%s failed there", strings.Join(sign.Command, " "))
			case slices.ContainsFunc(outputs[i+1], pattern.MatchString):
				left = append(left, sign.What)
			}
		}
		return nil
	})
	return left, err
}

// remove repeats a command that fails: its first run cannot delete chains that another mode's rules refer to, and
// removes those rules. Only find shows what is left.
func (o *OldRules) remove(ctx context.Context, env *Env, node string, timeout time.Duration) (err error) {
	for runs, done := 0, false; runs < 2 && !done && err == nil; runs++ {
		err = o.run(ctx, env, node, timeout, [][]string{o.Remove}, func(pod *corev1.Pod) error {
			done = succeeded(pod, 0)
			return nil
		})
	}
	return err
}

func succeeded(pod *corev1.Pod, container int) bool {
	return object.ContainerStatus(pod, pod.Spec.Containers[container].Name).State.Terminated.ExitCode == 0
}

// run runs commands in one pod on a node, and calls ended once all of them have.
func (o *OldRules) run(ctx context.Context, env *Env, node string, timeout time.Duration, commands [][]string, ended func(*corev1.Pod) error) error {
	pod, pods := o.Pod.DeepCopy(), env.Pods(o.Pod.Namespace)
	pod.Name, pod.Spec.NodeName, pod.Spec.Containers = "kubetend-rules-"+utilrand.String(6), node, nil
	for i, command := range commands {
		container := o.Pod.Spec.Containers[0]
		container.Name, container.Command = fmt.Sprint("command-", i), command
		pod.Spec.Containers = append(pod.Spec.Containers, container)
	}
	// The pod has the label of temporary objects, so the next change removes it if this fails.
	defer func() { _ = kube.Remove(ctx, pods.Delete, pod.Name, 0) }()
	err := kube.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error {
		_, err := pods.Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	err = poll(ctx, timeout, func() (bool, error) {
		found, err := kube.ListPods(ctx, pods, metav1.ListOptions{FieldSelector: "metadata.name=" + pod.Name})
		if err != nil || len(found) == 0 {
			return false, cmp.Or(err, errors.New("its pod was deleted"))
		}
		pod = &found[0]
		running := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return object.ContainerStatus(pod, c.Name).State.Terminated == nil })
		if running && pod.Status.Phase == corev1.PodFailed {
			return false, fmt.Errorf("its pod failed: %s", pod.Status.Message)
		}
		return !running, nil
	})
	if err != nil {
		return err
	}
	return ended(pod)
}

// dropOldRules removes what an earlier mode has left on a node, and returns the proxy's pod afterwards. That takes the
// proxy's own rules too, so it is replaced at once.
func (d *daemonRoll) dropOldRules(ctx context.Context, pod *corev1.Pod, timeout time.Duration) (*corev1.Pod, error) {
	node, tries := object.NodeOf(pod), removals
	if d.OldRules.RemovedAtStart {
		tries++
	}
	for ; ; tries-- {
		d.Report(d.waiting(node, errors.New("looking for the old mode's rules")))
		left, err := d.OldRules.find(ctx, d.Env, node, timeout)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil && !d.Undoing && !d.AllowUnproven:
			return nil, fmt.Errorf("the old mode's rules cannot be looked for: %w; to go on without that, pass %s", err, risk.Unproven)
		case err != nil:
			d.Unproven(fmt.Sprintf("that the old mode's rules are gone from %s: %v", node, err))
			return pod, nil
		case len(left) == 0:
			return pod, nil
		case tries == 0 && (d.Undoing || d.AllowUnproven):
			d.Finding(fmt.Sprintf("%s stay on %s until it reboots", strings.Join(left, " and "), node))
			return pod, nil
		case tries == 0:
			return nil, fmt.Errorf("%s stay, though %s has run; reboot the node, or pass %s to leave them", strings.Join(left, " and "), strings.Join(d.OldRules.Remove, " "), risk.Unproven)
		case tries <= removals:
			// Whether or not this fails, it may have removed rules, so the proxy is replaced.
			_ = d.OldRules.remove(ctx, d.Env, node, timeout)
		}
		if err := d.deletePod(ctx, pod); err != nil {
			return nil, err
		}
		if pod, _, err = d.replaceAndProve(ctx, node, pod.UID, timeout); err != nil {
			return nil, err
		}
	}
}
