package config

import (
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/text/corefile"
)

// blocksIn returns a file's blocks, with every key's port spelt out.
func blocksIn(text string) (blocks []corefile.Statement) {
	file, err := corefile.Parse(text)
	if err != nil {
		return nil
	}
	for _, n := range file.Root.Children {
		block := corefile.Statement{Body: n.Statement().Body}
		for _, key := range n.Keys() {
			block.Words = append(block.Words, corefile.ParseAddress(key).WithDefaultPort().String())
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// canonical returns a line for each block that leaves out what CoreDNS ignores: the order of different plugins, and
// how hosts entries are spread over lines.
func canonical(text string) (lines []string) {
	for _, block := range blocksIn(text) {
		lines = append(lines, fmt.Sprint(block.Words, linesByPlugin(block)))
	}
	slices.Sort(lines)
	return lines
}

func linesByPlugin(block corefile.Statement) map[string][]string {
	lines := map[string][]string{}
	for _, directive := range block.Body {
		line := directive.String()
		if hosts, plain := hostsOf(directive); plain {
			var pairs []string
			for _, host := range hosts {
				for _, name := range host.Names {
					pairs = append(pairs, host.IP+" "+bareName(name))
				}
			}
			line = fmt.Sprint("hosts", slices.Sorted(slices.Values(pairs)))
		}
		lines[directive.Words[0]] = append(lines[directive.Words[0]], line)
	}
	return lines
}

// hostsOf reads a hosts plugin that is as the field hosts would write it.
func hostsOf(directive corefile.Statement) (hosts []v1alpha1.Host, plain bool) {
	last := len(directive.Body) - 1
	if !slices.Equal(directive.Words, []string{"hosts"}) || last < 1 || directive.Body[last].String() != "fallthrough" {
		return nil, false
	}
	for _, entry := range directive.Body[:last] {
		if _, err := parseIP(entry.Words[0]); err != nil || len(entry.Words) < 2 {
			return nil, false
		}
		hosts = append(hosts, v1alpha1.Host{IP: entry.Words[0], Names: entry.Words[1:]})
	}
	return hosts, true
}
