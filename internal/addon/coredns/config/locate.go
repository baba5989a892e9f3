package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/corefile"
)

// place is where a setting is, or would be, in one version of a file.
type place struct {
	key
	file  *corefile.File
	block *corefile.Node // the server block; nil if there is none
	// holder is what the setting is a child of: the block or, for a host, its hosts plugin. It may be nil.
	holder *corefile.Node
}

func locate(text, name string) (place, error) {
	k, err := parseName(name)
	if err != nil {
		return place{}, err
	}
	file, err := corefile.Parse(text)
	if err != nil {
		return place{}, fmt.Errorf("the Corefile does not parse: %w", err)
	}
	return k.in(file), nil
}

func (k key) in(file *corefile.File) place {
	block := rootBlock(file)
	if k.server != "" {
		block = blockFor(file, k.server)
	}
	return k.inBlock(file, block)
}

func (k key) inBlock(file *corefile.File, block *corefile.Node) place {
	p := place{key: k, file: file, block: block, holder: block}
	if k.kind == kindHost {
		p.holder = first(named(withSnippets(file, block), "hosts"))
	}
	return p
}

// nodes returns the statements that make up the setting.
func (p place) nodes() []*corefile.Node {
	var nodes []*corefile.Node
	for _, n := range withSnippets(p.file, p.holder) {
		if p.matches(n) {
			nodes = append(nodes, n)
		}
	}
	if p.forwards() && len(nodes) > 1 {
		return nodes[:1] // the others only get what the first passes on
	}
	return nodes
}

func (k key) matches(n *corefile.Node) bool {
	switch args := n.Args(); {
	case k.kind == kindHost:
		addr, err := parseIP(n.Name())
		return err == nil && addr.String() == k.ip && slices.ContainsFunc(args, func(name string) bool { return bareName(name) == k.host })
	case k.forwards():
		return isForwarder(n.Name()) && len(args) > 0 && corefile.ParseAddress(args[0]).Covers(corefile.ParseAddress(k.server).Zone)
	}
	return n.Name() == k.plugin
}

// isForwarder includes proxy, which forward replaced.
func isForwarder(plugin string) bool { return plugin == "forward" || plugin == "proxy" }

func (p place) value() json.RawMessage {
	nodes := p.nodes()
	switch {
	case len(nodes) == 0:
		return nil
	case p.kind == kindHost:
		return encode(true)
	case p.forwards():
		return encode(nodes[0].Args()[1:])
	case len(nodes) == 1:
		return encode(afterName(nodes[0].Statement()))
	}
	var forms []string
	for _, n := range nodes {
		forms = append(forms, afterName(n.Statement()))
	}
	return encode(forms)
}

// checkOwn refuses to edit what other zones or blocks use too.
func (p place) checkOwn() error {
	if p.kind == kindZone && p.block != nil && len(p.block.Keys()) > 1 {
		return fmt.Errorf("the block on line %d also serves other zones, which would change with it; give %s a block of its own", p.block.Words[0].Line, p.server)
	}
	for _, n := range append(p.nodes(), p.holder) {
		if n == nil {
			continue
		}
		line := n.Words[0].Line
		for n.Parent != p.file.Root {
			n = n.Parent
		}
		if n != p.block {
			return fmt.Errorf("it comes from a snippet, on line %d, which other blocks may import; move the directive into the server block", line)
		}
	}
	return nil
}

// rootBlock returns the block for ".". Of several it prefers port 53, then the one with cluster names.
func rootBlock(file *corefile.File) *corefile.Node {
	if block := findBlock(file, func(a corefile.Address) bool { return isRoot(a) && a.WithDefaultPort().Port == 53 }); block != nil {
		return block
	}
	roots := blocksWith(file, isRoot)
	if i := slices.IndexFunc(roots, func(n *corefile.Node) bool { return named(withSnippets(file, n), "kubernetes") != nil }); i >= 0 {
		return roots[i]
	}
	return findBlock(file, isRoot)
}

func isRoot(a corefile.Address) bool { return a.Zone == "." && a.Transport == "dns" }

// addressFor completes a server's name with the root block's port, where the cluster's queries arrive.
func addressFor(file *corefile.File, server string) corefile.Address {
	address := corefile.ParseAddress(server)
	if root := rootBlock(file); root != nil && address.Port == 0 && address.Transport == "dns" {
		for _, key := range root.Keys() {
			if a := corefile.ParseAddress(key); isRoot(a) {
				address.Port = a.Port
				return address
			}
		}
	}
	return address.WithDefaultPort()
}

func blockFor(file *corefile.File, server string) *corefile.Node {
	want := addressFor(file, server).WithDefaultPort()
	return findBlock(file, func(a corefile.Address) bool { return a.WithDefaultPort() == want })
}

// findBlock prefers the block that no view narrows.
func findBlock(file *corefile.File, wanted func(corefile.Address) bool) *corefile.Node {
	blocks := blocksWith(file, wanted)
	unfiltered := slices.DeleteFunc(slices.Clone(blocks), func(n *corefile.Node) bool { return named(withSnippets(file, n), "view") != nil })
	return cmp.Or(first(unfiltered), first(blocks))
}

func blocksWith(file *corefile.File, wanted func(corefile.Address) bool) []*corefile.Node {
	return slices.DeleteFunc(slices.Clone(file.Root.Children), func(n *corefile.Node) bool {
		return n.IsImport() || !slices.ContainsFunc(n.Keys(), func(key string) bool { return wanted(corefile.ParseAddress(key)) })
	})
}

// withSnippets returns a node's children and those of the file's snippets that it imports.
func withSnippets(file *corefile.File, parent *corefile.Node) []*corefile.Node {
	var nodes []*corefile.Node
	seen := map[*corefile.Node]bool{nil: true}
	var add func(parent *corefile.Node)
	add = func(parent *corefile.Node) {
		if seen[parent] {
			return
		}
		seen[parent] = true
		for _, n := range parent.Children {
			if n.IsImport() {
				add(first(named(file.Root.Children, "("+strings.Join(n.Args(), "")+")")))
			} else {
				nodes = append(nodes, n)
			}
		}
	}
	add(parent)
	return nodes
}

func named(nodes []*corefile.Node, name string) []*corefile.Node {
	var found []*corefile.Node
	for _, n := range nodes {
		if n.Name() == name {
			found = append(found, n)
		}
	}
	return found
}

func first(nodes []*corefile.Node) *corefile.Node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0]
}
