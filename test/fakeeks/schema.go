package fakeeks

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/kube/object"
)

// schema is the part of JSON Schema that EKS uses.
type schema struct {
	Draft       string  `json:"$schema,omitempty"`
	Ref         string  `json:"$ref,omitempty"`
	Definitions members `json:"definitions,omitempty"`

	Type       string   `json:"type,omitempty"`
	Format     string   `json:"format,omitempty"`
	Enum       []string `json:"enum,omitempty"`
	Properties members  `json:"properties,omitempty"`
	Additional *bool    `json:"additionalProperties,omitempty"`
}

type members map[string]schema

func closed(properties members) schema {
	return schema{Type: "object", Properties: properties, Additional: new(false)}
}

// schemaOf returns one of AWS's real schemas where the corpus is at hand, and otherwise ownSchema.
func schemaOf(name string) (string, error) {
	corpus := os.Getenv("KUBETEND_CORPUS")
	if corpus == "" {
		return ownSchema(name), nil
	}
	version := map[string]string{"kube-proxy": "v1.28.8-eksbuild.5", "coredns": "v1.10.1-eksbuild.11", "vpc-cni": "v1.15.1-eksbuild.1"}[name]
	text, err := os.ReadFile(filepath.Join(corpus, "eks-api", "schemas", name+"-"+version+".json"))
	return string(text), err
}

// validate uses none of the product's code.
func validate(addon Addon) error {
	text, err := schemaOf(addon.Name)
	if err != nil {
		return err
	}
	document, schemaErr := jsonschema.UnmarshalJSON(strings.NewReader(text))
	asJSON, yamlErr := yaml.YAMLToJSON([]byte(cmp.Or(addon.Values, "{}")))
	given, jsonErr := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(schemaErr, yamlErr, jsonErr, compiler.AddResource("urn:schema", document)); err != nil {
		return err
	}
	compiled, err := compiler.Compile("urn:schema")
	if err != nil {
		return err
	}
	return compiled.Validate(given)
}

// ownSchema holds only what render carries out. Like AWS's, kube-proxy's has no metricsBindAddress and no conntrack.
func ownSchema(name string) string {
	text, mapping, list := schema{Type: "string"}, schema{Type: "object"}, schema{Type: "array"}
	boolean, integer := schema{Type: "string", Format: "boolean"}, schema{Type: "string", Format: "integer"}
	quantities := closed(members{"cpu": text, "memory": text})
	resources := closed(members{"limits": quantities, "requests": quantities})
	root := map[string]members{
		"kube-proxy": {
			"mode": {Type: "string", Enum: []string{"iptables", "ipvs"}}, "ipvs": closed(members{"scheduler": text}),
			"resources": resources, "podLabels": mapping, "podAnnotations": mapping,
		},
		"coredns": {
			"corefile": text, "replicaCount": {Type: "integer"}, "resources": resources, "nodeSelector": mapping, "affinity": mapping,
			"tolerations": list, "topologySpreadConstraints": list, "podLabels": mapping, "podAnnotations": mapping, "podDisruptionBudget": mapping,
		},
		"vpc-cni": {
			"env": closed(members{
				"AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG": boolean, "AWS_VPC_K8S_CNI_EXTERNALSNAT": boolean, "AWS_VPC_K8S_CNI_LOGLEVEL": text,
				"ENABLE_PREFIX_DELEGATION": boolean, "ENI_CONFIG_LABEL_DEF": text, "WARM_ENI_TARGET": integer, "WARM_IP_TARGET": integer,
			}),
			"init":      closed(members{"env": closed(members{"DISABLE_TCP_EARLY_DEMUX": boolean})}),
			"resources": resources, "affinity": mapping, "tolerations": list, "eniConfig": mapping,
		},
	}[name]
	return string(object.JSON(schema{Draft: "http://json-schema.org/draft-06/schema#", Ref: "#/definitions/Addon", Definitions: members{"Addon": closed(root)}}))
}
