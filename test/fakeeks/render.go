package fakeeks

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/text/yamledit"
)

// values is what the three schemas take between them.
type values struct {
	Mode string
	IPVS struct{ Scheduler string }

	Corefile            string
	ReplicaCount        json.RawMessage
	PodDisruptionBudget struct{ MinAvailable, MaxUnavailable json.RawMessage }

	Env       map[string]string
	Init      struct{ Env map[string]string }
	ENIConfig struct {
		Create  bool
		Subnets map[string]struct{ ID string }
	}

	Resources                                        map[string]map[string]string
	PodLabels, PodAnnotations, NodeSelector          map[string]string
	Affinity, Tolerations, TopologySpreadConstraints json.RawMessage
}

func parseValues(addon Addon) (v values, err error) {
	if err := validate(addon); err != nil {
		return v, err
	}
	return v, yaml.Unmarshal([]byte(addon.Values), &v)
}

// render returns the add-on's objects with its values in them.
func (s *Server) render(addon Addon) ([]*unstructured.Unstructured, error) {
	v, err := parseValues(addon)
	var objects []*unstructured.Unstructured
	for _, offered := range s.software[addon.Name].Objects {
		e := &editor{obj: object.Manifest(offered)}
		switch e.obj.GetKind() {
		case "ConfigMap":
			e.files(v)
		case "PodDisruptionBudget":
			e.budget(v)
		case "DaemonSet", "Deployment":
			e.workload(v, addon.Version, s.software[addon.Name].Images[addon.Version])
		}
		objects, err = append(objects, e.obj), errors.Join(err, e.err)
	}
	for zone, subnet := range v.ENIConfig.Subnets {
		if v.ENIConfig.Create {
			e := &editor{obj: &unstructured.Unstructured{}}
			e.obj.SetAPIVersion("crd.k8s.amazonaws.com/v1alpha1")
			e.obj.SetKind("ENIConfig")
			e.obj.SetName(zone)
			e.put(object.Path{"spec", "subnet"}, object.JSON(subnet.ID))
			objects, err = append(objects, e.obj), errors.Join(err, e.err)
		}
	}
	return objects, err
}

type editor struct {
	obj *unstructured.Unstructured
	err error
}

func (e *editor) put(path object.Path, value json.RawMessage) {
	if value != nil {
		e.err = errors.Join(e.err, object.Put(e.obj, path, value))
	}
}

func (e *editor) putEach(path object.Path, entries map[string]string) {
	for key, value := range entries {
		e.put(path.Child(key), object.JSON(value))
	}
}

func (e *editor) files(v values) {
	data, _, _ := unstructured.NestedStringMap(e.obj.Object, "data")
	for key, text := range data {
		if key == "Corefile" && v.Corefile != "" {
			text = v.Corefile
		}
		for _, field := range [][2]string{{"mode", v.Mode}, {"ipvs.scheduler", v.IPVS.Scheduler}} {
			if field[1] != "" && strings.Contains(text, "KubeProxyConfiguration") {
				var err error
				text, err = yamledit.Set(text, strings.Split(field[0], "."), object.JSON(field[1]))
				e.err = errors.Join(e.err, err)
			}
		}
		e.put(object.Path{"data", key}, object.JSON(text))
	}
}

func (e *editor) budget(v values) {
	limit := object.Path{"spec", "maxUnavailable"}
	e.put(limit, v.PodDisruptionBudget.MaxUnavailable)
	if least := v.PodDisruptionBudget.MinAvailable; least != nil {
		e.err = errors.Join(e.err, object.Put(e.obj, limit, nil))
		e.put(object.Path{"spec", "minAvailable"}, least)
	}
}

func (e *editor) workload(v values, version, image string) {
	template := object.Path{"spec", "template"}
	var pod corev1.PodSpec
	e.err = json.Unmarshal(object.Get(e.obj, template.Child("spec")), &pod)
	if e.err != nil {
		return
	}
	e.put(object.Path{"spec", "replicas"}, v.ReplicaCount)
	e.putEach(template.Child("metadata", "labels"), v.PodLabels)
	e.putEach(template.Child("metadata", "annotations"), v.PodAnnotations)
	e.putEach(template.Child("spec", "nodeSelector"), v.NodeSelector)
	e.put(template.Child("spec", "affinity"), v.Affinity)
	e.put(template.Child("spec", "tolerations"), v.Tolerations)
	e.put(template.Child("spec", "topologySpreadConstraints"), v.TopologySpreadConstraints)
	main := template.Child("spec", "containers", object.Item("name", pod.Containers[0].Name))
	if image != "" {
		e.put(main.Child("image"), object.JSON(image))
		// It gives each build new pods, where a test has only one image.
		e.putEach(template.Child("metadata", "annotations"), map[string]string{"fakeeks.test/version": version})
	}
	// As in the VPC CNI's chart, every container gets the resources.
	for list, containers := range map[string][]corev1.Container{"containers": pod.Containers, "initContainers": pod.InitContainers} {
		for _, container := range containers {
			for kind, quantities := range v.Resources {
				e.putEach(template.Child("spec", list, object.Item("name", container.Name), "resources", kind), quantities)
			}
		}
	}
	e.env(main, v.Env)
	if len(pod.InitContainers) > 0 {
		e.env(template.Child("spec", "initContainers", object.Item("name", pod.InitContainers[0].Name)), v.Init.Env)
	}
}

func (e *editor) env(container object.Path, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		e.put(container.Child("env", object.Item("name", name)), object.JSON(corev1.EnvVar{Name: name, Value: env[name]}))
	}
}
