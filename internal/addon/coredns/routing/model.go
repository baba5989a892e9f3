// Package routing works out how CoreDNS routes a name: which server block takes it, and what each plugin there does
// with it. It follows CoreDNS's source, and does no I/O.
package routing

import (
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/internal/text/corefile"
)

// Position is a line of one of CoreDNS's files.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return fmt.Sprintf("%s line %d", p.File, p.Line) }

// Directive is a server block, a plugin or an option, with its imports resolved.
type Directive struct {
	Position
	// Words are a block's keys, or a name and its arguments.
	Words []string
	Body  []Directive
}

// DirectiveOf converts a statement that is not in a file yet.
func DirectiveOf(s corefile.Statement) Directive {
	d := Directive{Words: s.Words}
	for _, option := range s.Body {
		d.Body = append(d.Body, DirectiveOf(option))
	}
	return d
}

func (d Directive) name() string { return d.Words[0] }

// args returns the arguments, without the first skip of them.
func (d Directive) args(skip int) []string { return d.Words[min(1+skip, len(d.Words)):] }

// option returns the arguments of all options with a name, and whether there is one.
func (d Directive) option(name string) (args []string, found bool) {
	for _, option := range d.Body {
		if option.name() == name {
			args, found = append(args, option.args(0)...), true
		}
	}
	return args, found
}

// Config is what decides the routes.
type Config struct {
	Blocks []Directive
	// Port is where the cluster's queries arrive.
	Port int
	// Files has the text of the mounted files, by path.
	Files map[string]string
}

// Model routes the queries that arrive at one port.
type Model struct {
	blocks []*block
	byZone map[string][]*block
	// unheard are the blocks that lack the main block's bind directive, and so get a listener of their own.
	unheard []*block
	main    *block
}

type block struct {
	Directive
	zones zones
	binds []string
	rules []rule
	// hasView is set for a block that takes only some clients' queries.
	hasView bool
}

// New builds the model.
func New(config Config) *Model {
	m := &Model{byZone: map[string][]*block{}}
	var onPort []*block
	for _, d := range config.Blocks {
		b := &block{Directive: d}
		for _, key := range d.Words {
			if address := corefile.ParseAddress(key).WithDefaultPort(); address.Transport == "dns" && address.Port == config.Port {
				b.zones = append(b.zones, zonesOf(key)...)
			}
		}
		if len(b.zones) > 0 {
			b.binds, _ = d.option("bind")
			b.hasView = b.has("view")
			b.rules = rulesOf(d.Body, scope{zones: b.zones, files: config.Files})
			onPort = append(onPort, b)
		}
	}
	m.main = mainOf(onPort)
	for _, b := range onPort {
		switch {
		case b.sharesListener(m.main):
			m.blocks = append(m.blocks, b)
			for _, zone := range b.zones {
				m.byZone[zone] = append(m.byZone[zone], b)
			}
		case len(b.binds) == 0:
			m.unheard = append(m.unheard, b)
		}
	}
	return m
}

// mainOf returns the block that shows which addresses the cluster's queries arrive at.
func mainOf(blocks []*block) *block {
	for _, fits := range []func(*block) bool{
		func(b *block) bool { return b.has("kubernetes") },
		func(b *block) bool { return slices.Contains(b.zones, ".") },
		func(*block) bool { return true },
	} {
		if i := slices.IndexFunc(blocks, fits); i >= 0 {
			return blocks[i]
		}
	}
	return nil
}

func (b *block) has(plugin string) bool {
	_, found := b.option(plugin)
	return found
}

// sharesListener compares the addresses as text, as CoreDNS does: even bind 0.0.0.0 is apart from no bind.
func (b *block) sharesListener(other *block) bool {
	return len(b.binds)+len(other.binds) == 0 || slices.ContainsFunc(b.binds, func(address string) bool { return slices.Contains(other.binds, address) })
}
