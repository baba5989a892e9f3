package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// HashAnnotation puts the hash of the configuration files into the pod template. A changed file then changes the
// template, so that even a node that was down gets a new pod when it returns.
const HashAnnotation = "kubetend.dev/config-hash"

// RestartAnnotation is what kubetend restart changes in a pod template.
const RestartAnnotation = "kubetend.dev/restarted"

// Template is a pod template and the name of the add-on's container in it.
type Template struct {
	*corev1.PodTemplateSpec
	ContainerName string
}

// Container returns the add-on's container.
func (t Template) Container() *corev1.Container { return object.Container(&t.Spec, t.ContainerName) }

// Copy returns a deep copy.
func (t Template) Copy() Template { return Template{t.DeepCopy(), t.ContainerName} }

// Equal reports whether pods of both templates are the same.
func (t Template) Equal(other Template) bool {
	return equality.Semantic.DeepEqual(t.PodTemplateSpec, other.PodTemplateSpec)
}

// Path returns where a setting lies, from the top of the DaemonSet or Deployment.
func (t Template) Path(name string) object.Path {
	template := object.Path{"spec", "template"}
	container := template.Child("spec", "containers", object.Item("name", t.ContainerName))
	field, key, _ := strings.Cut(strings.TrimPrefix(name, Prefix), ".")
	switch {
	case name == Replicas:
		return object.Path{"spec", "replicas"}
	case isToleration(name):
		return template.Child("spec", "tolerations")
	case field == "podLabels":
		return template.Child("metadata", "labels", key)
	case field == "podAnnotations":
		return template.Child("metadata", "annotations", key)
	case field == "env":
		return container.Child(field, object.Item("name", key))
	case field == "image":
		return container.Child(field)
	case field == "securityContext":
		return container.Child(field, key)
	case field == "resources":
		kind, resource, _ := strings.Cut(key, ".")
		return container.Child(field, kind, resource)
	case key != "":
		return template.Child("spec", field, key)
	}
	return template.Child("spec", field)
}

// Read returns a setting of the template.
func (t Template) Read(name string) (setting.State, error) {
	if variable, ok := strings.CutPrefix(name, envPrefix); ok {
		return setting.State{Value: t.readVariable(variable)}, nil
	}
	if isToleration(name) {
		if i := t.toleration(name); i >= 0 {
			return setting.State{Value: object.JSON(t.Spec.Tolerations[i])}, nil
		}
		return setting.State{}, nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(t.PodTemplateSpec)
	return setting.State{Value: object.Get(&unstructured.Unstructured{Object: content}, t.Path(name)[2:])}, err
}

// Write changes a setting of the template.
func (t Template) Write(name string, state setting.State) error {
	if variable, ok := strings.CutPrefix(name, envPrefix); ok {
		return t.writeVariable(variable, state.Value)
	}
	if isToleration(name) {
		return t.writeToleration(name, state.Value)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(t.PodTemplateSpec)
	if err != nil {
		return err
	}
	if err := object.Put(&unstructured.Unstructured{Object: content}, t.Path(name)[2:], state.Value); err != nil {
		return err
	}
	var edited corev1.PodTemplateSpec
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &edited); err != nil {
		return err
	}
	*t.PodTemplateSpec = edited
	// A parent that was made for the setting goes with it.
	if strings.HasPrefix(name, Prefix+"affinity") && t.Spec.Affinity != nil && *t.Spec.Affinity == (corev1.Affinity{}) {
		t.Spec.Affinity = nil
	}
	if c := t.Container(); strings.HasPrefix(name, Prefix+"securityContext") && c.SecurityContext != nil && *c.SecurityContext == (corev1.SecurityContext{}) {
		c.SecurityContext = nil
	}
	return nil
}

func isToleration(name string) bool { return strings.HasPrefix(name, Prefix+"tolerations[") }

func (t Template) toleration(name string) int {
	return slices.IndexFunc(t.Spec.Tolerations, func(have corev1.Toleration) bool { return Prefix+tolerationName(have) == name })
}

func (t Template) writeToleration(name string, value json.RawMessage) error {
	var replacement []corev1.Toleration
	if value != nil {
		replacement = make([]corev1.Toleration, 1)
		if err := json.Unmarshal(value, &replacement[0]); err != nil {
			return fmt.Errorf("read the toleration: %w", err)
		}
	}
	if i := t.toleration(name); i >= 0 {
		t.Spec.Tolerations = slices.Replace(t.Spec.Tolerations, i, i+1, replacement...)
	} else {
		t.Spec.Tolerations = append(t.Spec.Tolerations, replacement...)
	}
	return nil
}

// Stamp changes HashAnnotation, so that the pods are replaced and load the configuration. If no setting is held any
// more, it removes the annotation instead, which also changes the template and leaves no trace of kubetend.
func (t Template) Stamp(configuration string, held bool) {
	if !held && t.Annotations[HashAnnotation] != "" {
		delete(t.Annotations, HashAnnotation)
		return
	}
	metav1.SetMetaDataAnnotation(&t.ObjectMeta, HashAnnotation, Hash(configuration))
}

// Hash returns a short digest that fits into names.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:5])
}

// Tag returns an image's tag, or "".
func Tag(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return tag
}

// ImageName returns the last part of an image's name, without its tag.
func ImageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return name
}

// Flag reads a flag of a container as Go's flag package does: one or two dashes, with "=" or as the next word.
func Flag(container *corev1.Container, name string) (value string) {
	words := slices.Concat(container.Command, container.Args)
	for i, word := range words {
		flag, attached, hasValue := strings.Cut(word, "=")
		switch {
		case flag != "-"+name && flag != "--"+name:
		case hasValue:
			value = attached
		case i+1 < len(words):
			value = words[i+1]
		}
	}
	return value
}
