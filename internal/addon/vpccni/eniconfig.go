package vpccni

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

const subnetPrefix = "customNetworking.subnets."

// eniConfigs are by name, which for kubetend's is a zone.
type eniConfigs map[string]*unstructured.Unstructured

func eniConfigsOf(s *snapshot.Snapshot) eniConfigs {
	configs := eniConfigs{}
	for _, config := range s.AWS.ENIConfigs {
		configs[config.GetName()] = config.DeepCopy()
	}
	return configs
}

func (e eniConfigs) read(zone string) json.RawMessage {
	if e[zone] == nil {
		return nil
	}
	return object.JSON(e.subnet(zone))
}

func (e eniConfigs) subnet(zone string) (subnet v1alpha1.Subnet) {
	subnet.ID, _, _ = unstructured.NestedString(e[zone].Object, "spec", "subnet")
	subnet.SecurityGroups, _, _ = unstructured.NestedStringSlice(e[zone].Object, "spec", "securityGroups")
	return subnet
}

func (e eniConfigs) write(zone string, value json.RawMessage) error {
	if value == nil {
		if e[zone] != nil && object.EditedByOthers(e[zone]) {
			return setting.ErrShared
		}
		delete(e, zone)
		return nil
	}
	var subnet v1alpha1.Subnet
	if err := json.Unmarshal(value, &subnet); err != nil {
		return fmt.Errorf("read the subnet: %w", err)
	}
	if e[zone] == nil {
		e[zone] = &unstructured.Unstructured{}
		e[zone].SetAPIVersion(snapshot.ENIConfigAPIVersion)
		e[zone].SetKind(snapshot.ENIConfigKind)
		e[zone].SetName(zone)
		e[zone].SetLabels(object.OwnLabels())
	}
	var groups json.RawMessage
	if len(subnet.SecurityGroups) > 0 {
		groups = object.JSON(subnet.SecurityGroups)
	}
	return errors.Join(
		object.Put(e[zone], object.Path{"spec", "subnet"}, object.JSON(subnet.ID)),
		object.Put(e[zone], object.Path{"spec", "securityGroups"}, groups))
}

// configName is the ENIConfig that ipamd picks on a node.
func configName(spec *corev1.PodSpec, node *corev1.Node) string {
	const defaultKey = "k8s.amazonaws.com/eniConfig"
	return cmp.Or(
		node.Labels["vpc.amazonaws.com/externalEniConfig"],
		node.Annotations[cmp.Or(textOf(spec, schema.ConfigAnnotation), defaultKey)],
		node.Labels[cmp.Or(textOf(spec, schema.ConfigLabel), defaultKey)],
		"default")
}

// nodesWithoutConfig names the nodes for which custom networking finds no ENIConfig. New pods on them get no address.
func (e eniConfigs) nodesWithoutConfig(s *snapshot.Snapshot, template workload.Template) []string {
	if !isOn(&template.Spec, schema.CustomNetworking) {
		return nil
	}
	return slices.DeleteFunc(template.Fits(s.Nodes), func(node string) bool { return e[configName(&template.Spec, s.Node(node))] != nil })
}
