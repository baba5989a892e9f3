package coredns

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	parser "github.com/kubetend/kubetend/internal/corefile"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/snapshot"
)

// hooks are the imports by which a Corefile pulls in files of another ConfigMap, such as coredns-custom.
type hooks struct {
	// servers takes server blocks, and overrides directives of the root block. Either may be nil.
	servers, overrides hook
}

// hook returns the ConfigMap key for a file of the given name. Where the import
// reaches only one fixed key, it gives that for "" and nothing for other names.
type hook func(name string) (workload.Source, bool)

func findHooks(snap *snapshot.Snapshot, s *site, expanded *config.Expanded) hooks {
	var found hooks
	for _, imported := range expanded.Imports() {
		reach := func(stem string) (workload.Source, bool) {
			source, ok := s.template.SourceOf(snap, strings.Replace(imported.Pattern, "*", stem, 1))
			return source, ok && source.ConfigMap != s.source.ConfigMap && !strings.ContainsAny(source.Key, "*?[")
		}
		_, wild := reach(object.Manager)
		wild = wild && strings.Contains(imported.Pattern, "*")
		_, fixed := reach("")
		files := func(name string) (workload.Source, bool) {
			if !wild {
				source, ok := reach("")
				return source, ok && name == ""
			}
			return reach(strings.TrimSuffix(object.Manager+"-"+name, "-"))
		}
		switch {
		case wild && imported.InRootBlock:
			found.overrides = files
		case !imported.InRootBlock && (wild || fixed && found.servers == nil):
			found.servers = files
		}
	}
	return found
}

func (h hook) file(name string) (workload.Source, bool) {
	if h == nil {
		return workload.Source{}, false
	}
	return h(name)
}

// placeKind is the syntax of the file that a setting lives in.
type placeKind int

const (
	inCorefile placeKind = iota
	inServerFile
	// inOverrideFile and inHostFile are files that hold one plugin, or one name, and nothing else.
	inOverrideFile
	inHostFile
)

type place struct {
	workload.Source
	kind placeKind
}

// parseName splits a setting such as plugins[cache@consul] into plugins and cache@consul.
func parseName(name string) (group, subject string) {
	group, subject, _ = strings.Cut(strings.TrimSuffix(name, "]"), "[")
	return group, subject
}

// placeOf prefers a hook for whatever the stock Corefile does not have already, since an import can only add.
func (d *draft) placeOf(name string) place {
	main := place{d.site.source, inCorefile}
	stock := d.cluster.ConfigMap(main.ConfigMap).Data[main.Key]
	inStock := func(name string) bool {
		value, err := config.Get(stock, name)
		return value != nil && err == nil
	}
	group, subject := parseName(name)
	plugin, server, inOtherBlock := strings.Cut(subject, "@")
	host, _, _ := strings.Cut(subject, "=")
	switch {
	case inStock(name):
	case group == "forwardZones", group == "plugins" && inOtherBlock && !hasBlock(stock, server):
		if source, ok := d.hooks.servers.file(""); ok {
			return place{source, inServerFile}
		}
	case group == "plugins" && !inOtherBlock:
		if source, ok := d.hooks.overrides.file(plugin); ok {
			return place{source, inOverrideFile}
		}
	case group == "hosts":
		if source, ok := d.hooks.servers.file("host-" + host); ok {
			return place{source, inHostFile}
		}
	}
	return main
}

func hasBlock(text, key string) bool { return blockFor(text, key) != nil }

func blockFor(text, key string) *parser.Node {
	file, err := parser.Parse(text)
	if err != nil {
		return nil
	}
	for _, block := range file.Root.Children {
		if slices.ContainsFunc(block.Keys(), func(have string) bool { return parser.ParseAddress(have).Zone == parser.ParseAddress(key).Zone }) {
			return block
		}
	}
	return nil
}

func (p place) get(text, name string) (json.RawMessage, error) {
	_, subject := parseName(name)
	_, ip, _ := strings.Cut(subject, "=")
	switch {
	case text == "":
		return nil, nil
	case p.kind == inOverrideFile:
		return config.GetOverride(text, name)
	case p.kind != inHostFile:
		return config.Get(text, name)
	case slices.Contains(hostAddresses(text), ip):
		return object.JSON(true), nil
	}
	return nil, nil
}

func (d *draft) put(p place, name string, state setting.State) (string, error) {
	text := d.text(p.Source)
	switch {
	case p.kind == inHostFile:
		return d.hostBlock(text, name, state.Value != nil)
	case p.kind == inOverrideFile && state.Value == nil:
		return "", nil
	case p.kind == inOverrideFile:
		return config.Override([]config.Setting{{Name: name, Value: state.Value}})
	case state.Source.Syntax == corefileSyntax:
		return config.Restore(text, state.Source.Text, name)
	}
	return config.Set(text, name, state.Value)
}

func hostAddresses(text string) (addresses []string) {
	file, err := parser.Parse(text)
	if err != nil || len(file.Root.Children) == 0 {
		return nil
	}
	for _, directive := range file.Root.Children[0].Children {
		for _, entry := range directive.Children {
			if directive.Name() == "hosts" && len(entry.Args()) > 0 {
				addresses = append(addresses, entry.Name())
			}
		}
	}
	return addresses
}

// hostBlock gives a name a server block of its own: the root block may have its
// one hosts plugin already, as on k3s. Names below it go on to the upstreams.
func (d *draft) hostBlock(text, name string, present bool) (string, error) {
	_, subject := parseName(name)
	host, ip, _ := strings.Cut(subject, "=")
	addresses := slices.DeleteFunc(hostAddresses(text), func(have string) bool { return have == ip })
	if present {
		addresses = append(addresses, ip)
	}
	if len(addresses) == 0 {
		return "", nil
	}
	hosts := parser.Line("hosts")
	for _, address := range slices.Sorted(slices.Values(addresses)) {
		hosts.Body = append(hosts.Body, parser.Line(address, host))
	}
	hosts.Body = append(hosts.Body, parser.Line("fallthrough"))
	block := parser.Statement{Words: []string{host + ":" + strconv.Itoa(d.before.DNSPort())}, Body: []parser.Statement{parser.Line("errors"), hosts}}
	if root := blockFor(d.text(d.site.source), "."); root != nil {
		for _, directive := range root.Children {
			if directive.Name() == "forward" {
				block.Body = append(block.Body, directive.Statement())
			}
		}
	}
	return appendBlocks("", block)
}

func appendBlocks(text string, blocks ...parser.Statement) (string, error) {
	file, err := parser.Parse(text)
	for _, block := range blocks {
		if err == nil {
			file, err = file.Add(file.Root, nil, block)
		}
	}
	if err != nil {
		return "", err
	}
	return file.String(), nil
}
