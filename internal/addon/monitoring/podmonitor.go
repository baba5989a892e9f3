package monitoring

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// podMonitor is the value of a podMonitor[ADDON] setting.
type podMonitor struct {
	Port   int               `json:"port"`
	Labels map[string]string `json:"labels,omitempty"`
}

func podMonitorSetting(addon string) string { return "podMonitor[" + addon + "]" }

func (d *draft) readPodMonitor(name string) json.RawMessage {
	obj := d.edited[name]
	if obj == nil {
		return nil
	}
	value := podMonitor{Labels: declaredLabels(obj)}
	for _, endpoint := range specOf(obj).PodMetricsEndpoints {
		for _, rule := range endpoint.Relabelings {
			if port, ok := strings.CutPrefix(rule.Replacement, "${1}:"); ok {
				value.Port, _ = strconv.Atoi(port)
			}
		}
	}
	return object.JSON(value)
}

func (d *draft) writePodMonitor(name string, encoded json.RawMessage) error {
	var value podMonitor
	if err := json.Unmarshal(encoded, &value); err != nil {
		return err
	}
	var target addon.ScrapeTarget
	of := strings.TrimSuffix(strings.TrimPrefix(name, "podMonitor["), "]")
	for _, scraped := range d.of {
		if scraped.Name == of {
			target, _ = scraped.Workload.Scrape(d.cluster, v1alpha1.Spec{})
		}
	}
	if target.Selector == nil {
		return fmt.Errorf("%s has no pods that a monitor could select", of)
	}
	target.Port = value.Port
	return d.putMonitor(name, "PodMonitor", "kubetend-"+of, value.Labels, specFor(of, target))
}
