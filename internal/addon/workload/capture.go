package workload

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// Capture returns the settings in which a template differs from stock, and those that are held, or nil if there is none.
// With the template itself as stock, that is only the held ones.
func (t Template) Capture(stock Template, holds []setting.Hold, withImage bool, into *addon.Captured) *v1alpha1.Workload {
	held, found := setting.ByName(holds), false
	kept := Template{&corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: t.ContainerName}}}}, t.ContainerName}
	stockSet := object.From(stock.asDaemonSet())
	for _, s := range Settings(t.asWorkload()) {
		usual, _ := stock.Read(s.Name) // a template that was decoded always converts
		_, isHeld := held[s.Name]
		switch {
		case !isHeld && (object.Equal(usual.Value, s.Value) || isRestartMark(s.Name)):
		case s.Name == Image && !isHeld && !withImage:
		case into.Takes(s):
			_ = kept.Write(s.Name, setting.State{Value: s.Value}) // it was read from a template a moment ago
			found = true
		}
		// A list or a mapping may also lack something that stock has, which no setting can say.
		if path := t.Path(s.Name); !isToleration(s.Name) {
			for length := len(path); length > 2; length-- {
				if usual := object.Get(stockSet, path[:length]); length == len(path) || usual == nil || string(usual) == "{}" {
					into.Covered = append(into.Covered, path[:length].String())
				}
			}
		}
	}
	if !slices.ContainsFunc(stock.Spec.Tolerations, func(usual corev1.Toleration) bool { return t.toleration(Prefix+tolerationName(usual)) < 0 }) {
		into.Covered = append(into.Covered, t.Path(Prefix+"tolerations[]").String())
	}
	if !found {
		return nil
	}
	return kept.asWorkload()
}

func isRestartMark(name string) bool {
	key, _ := strings.CutPrefix(name, Prefix+"podAnnotations.")
	return slices.Contains([]string{HashAnnotation, RestartAnnotation, "kubectl.kubernetes.io/restartedAt"}, key)
}

func (t Template) asDaemonSet() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Template: *t.PodTemplateSpec}}
}

// asWorkload returns all that a declaration can say of a template.
func (t Template) asWorkload() *v1alpha1.Workload {
	container := t.Container()
	w := &v1alpha1.Workload{
		Image: container.Image, Env: map[string]string{}, NodeSelector: t.Spec.NodeSelector, PodLabels: t.Labels, PodAnnotations: t.Annotations,
		Tolerations: t.Spec.Tolerations, Affinity: t.Spec.Affinity, TopologySpreadConstraints: t.Spec.TopologySpreadConstraints,
		PriorityClassName: t.Spec.PriorityClassName, SecurityContext: container.SecurityContext,
	}
	if len(container.Resources.Limits)+len(container.Resources.Requests) > 0 {
		w.Resources = &corev1.ResourceRequirements{Limits: container.Resources.Limits, Requests: container.Resources.Requests}
	}
	for _, variable := range container.Env {
		if w.Env[variable.Name] = variable.Value; variable.ValueFrom != nil {
			delete(w.Env, variable.Name)
		}
	}
	return w
}
