package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/text/corefile"
)

// addresses returns the keys of a whole block with their ports. The root zone's own port is never inherited, or its
// setting would stand for another block once that one is removed.
func (p place) addresses() (all []corefile.Address) {
	for _, key := range p.blockKeys() {
		address := corefile.ParseAddress(key)
		if !isRoot(address) {
			address = p.file.addressFor(key)
		}
		all = append(all, address.WithDefaultPort())
	}
	return all
}

// hasSameKeys reports whether the block that was found serves exactly the setting's zones.
func (p place) hasSameKeys() bool {
	want := p.addresses()
	return len(p.block.Keys()) == len(want) && !slices.ContainsFunc(p.block.Keys(), func(key string) bool {
		return !slices.Contains(want, corefile.ParseAddress(key).WithDefaultPort())
	})
}

// blockValue has the block's keys too where they are not the setting's, so that it equals no declared value.
func (p place) blockValue() json.RawMessage {
	if !p.hasSameKeys() {
		return encode(p.block.Statement().String())
	}
	return BlockValue(p.block.Statement().Body...)
}

func (p place) checkWholeBlock() error {
	if blocks := p.file.blocks[p.addresses()[0]]; len(blocks) > 1 {
		return fmt.Errorf("the blocks on lines %d and %d both serve it, and a setting stands for one; declare such a file as corefile", blocks[0].Words[0].Line, blocks[1].Words[0].Line)
	}
	if p.block != nil && !p.hasSameKeys() {
		return fmt.Errorf("the block on line %d serves %s; declare exactly those zones under servers", p.block.Words[0].Line, strings.Join(p.block.Keys(), " "))
	}
	return nil
}

func (p place) setBlock(s corefile.Statement) error {
	s.Words = nil
	for _, address := range p.addresses() {
		s.Words = append(s.Words, address.String())
	}
	if p.block != nil {
		s.Words = p.block.Keys()
	}
	return p.put(s, nil)
}

// optionsSpan is what follows a directive's words: its braces and their content, or nothing.
func optionsSpan(n *corefile.Node) corefile.Span {
	return corefile.Span{Start: n.Words[len(n.Words)-1].End, End: n.End}
}

// setOptions replaces the options of a zone's forward directive.
func (p place) setOptions(value json.RawMessage) error {
	var lines []string
	if value != nil && json.Unmarshal(value, &lines) != nil {
		return errWrongType
	}
	n := first(p.nodes())
	if n == nil {
		return fmt.Errorf("the Corefile does not forward %s; declare its servers too", p.Server)
	}
	options, err := parseOptions("value", lines)
	if err != nil {
		return err
	}
	source, err := p.file.Format(p.parent, corefile.Statement{Words: []string{p.Plugin}, Body: options})
	if err != nil {
		return err
	}
	return noted(p.file.Replace(optionsSpan(n), strings.TrimPrefix(source, p.Plugin)))
}

func (p place) restoreOptions(was place) error {
	now, old := first(p.nodes()), first(was.nodes())
	switch {
	case now == nil:
		return nil
	case old == nil:
		return noted(p.file.DeleteBraces(now))
	}
	return noted(p.file.Replace(optionsSpan(now), was.file.Source(optionsSpan(old))))
}
