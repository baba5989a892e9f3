package coredns

import (
	"strings"

	"sigs.k8s.io/yaml"

	parser "github.com/kubetend/kubetend/internal/text/corefile"
)

// ChartCorefile is a Corefile in the form of the official chart's values.
type ChartCorefile struct {
	Servers []chartServer `json:"servers"`
	// ExtraConfig holds snippets and outermost imports, by their first words.
	ExtraConfig map[string]chartPlugin `json:"extraConfig,omitempty"`
}

type chartServer struct {
	Zones   []chartZone   `json:"zones"`
	Port    int           `json:"port"`
	Plugins []chartPlugin `json:"plugins"`
}

type chartZone struct {
	Zone   string `json:"zone"`
	Scheme string `json:"scheme,omitempty"`
	UseTCP bool   `json:"use_tcp"`
}

type chartPlugin struct {
	Name        string `json:"name,omitempty"`
	Parameters  string `json:"parameters,omitempty"`
	ConfigBlock string `json:"configBlock,omitempty"`
}

// serverValues returns a Corefile as chart values, or "" if it cannot be read.
func serverValues(text string) string {
	values, err := ChartCorefileOf(text)
	if err != nil || len(values.Servers) == 0 {
		return ""
	}
	encoded, _ := yaml.Marshal(values) // plain data
	return string(encoded)
}

// ChartCorefileOf converts a Corefile. Comments outside option blocks are lost.
func ChartCorefileOf(text string) (ChartCorefile, error) {
	values := ChartCorefile{ExtraConfig: map[string]chartPlugin{}}
	file, err := parser.Parse(text)
	if err != nil {
		return values, err
	}
	for _, block := range file.Root.Children {
		if _, isSnippet := block.Snippet(); isSnippet || block.IsImport() {
			// The chart indents only an entry's first line into its YAML.
			values.ExtraConfig[strings.ReplaceAll(strings.ReplaceAll(file.Source(block.Span), "\r", ""), "\n", "\n    ")] = chartPlugin{}
			continue
		}
		server := chartServer{Plugins: []chartPlugin{}}
		for i, key := range block.Keys() {
			zone := chartZone{Zone: key, UseTCP: true}
			if scheme, rest, ok := strings.Cut(key, "://"); ok {
				zone.Scheme, zone.Zone = scheme+"://", rest
			}
			// The chart writes the port behind the last key only.
			address := parser.ParseAddress(key)
			if i == len(block.Keys())-1 {
				server.Port = address.WithDefaultPort().Port
				if address.Port != 0 {
					zone.Zone = zone.Zone[:strings.LastIndex(zone.Zone, ":")]
				}
			}
			server.Zones = append(server.Zones, zone)
		}
		for _, directive := range block.Children {
			server.Plugins = append(server.Plugins, chartPluginOf(file, directive))
		}
		values.Servers = append(values.Servers, server)
	}
	return values, nil
}

func chartPluginOf(file *parser.File, directive *parser.Node) chartPlugin {
	plugin := chartPlugin{Name: directive.Name()}
	if words := directive.Words; len(words) > 1 {
		plugin.Parameters = file.Source(parser.Span{Start: words[1].Start, End: words[len(words)-1].End})
	}
	// The chart takes the metrics port from the parameters, and would render port 0 without any.
	if plugin.Name == "prometheus" && plugin.Parameters == "" {
		plugin.Parameters = "localhost:9153"
	}
	var options []string
	for _, option := range directive.Children {
		options = append(options, strings.ReplaceAll(file.Source(option.Span), "\r", ""))
	}
	plugin.ConfigBlock = strings.Join(options, "\n")
	return plugin
}
