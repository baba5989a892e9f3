package config

import (
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/internal/corefile"
)

// Restore makes a setting as original has it, byte for byte and in its old position.
// What was made to hold it goes once it holds nothing else. Other edits stay.
func Restore(text, original, name string) (string, error) {
	now, err := locate(text, name)
	if err != nil {
		return "", err
	}
	was, err := locate(original, name)
	if err != nil {
		return "", fmt.Errorf("the saved original of %s: %w", name, err)
	}
	file, err := now.restore(was)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return file.String(), nil
}

func (p place) restore(was place) (*corefile.File, error) {
	switch {
	case p.checkOwn() != nil || was.checkOwn() != nil:
		return p.set(was.value()) // there is nothing of ours here: this does nothing, or says why it cannot
	case p.holder == nil && p.kind == kindZone && was.value() != nil:
		return p.file.Insert(p.file.Root, nil, was.file.Source(was.block.Span))
	case p.kind == kindHost && was.value() != nil && (p.holder == nil || p.holder.Open == nil || slices.ContainsFunc(was.nodes(), p.sharesLine)):
		return p.set(was.value())
	case p.holder == nil:
		return p.file, nil
	}
	file, have, want := p.file, p.slots(), was.slots()
	for i, s := range slices.Backward(have) { // from the end, so that the other spans stay valid
		var err error
		switch {
		case i >= len(want):
			file, err = p.drop(file, s)
		case p.sharesLine(s.node) && want[i].node != nil:
		case p.sharesLine(s.node):
			file, err = p.drop(file, s)
		case p.forwards() && s.node != nil && want[i].node != nil:
			file, err = file.Replace(targetsSpan(s.node), was.file.Source(targetsSpan(want[i].node)))
		default:
			file, err = file.Replace(s.Span, was.file.Source(want[i].Span))
		}
		if err != nil {
			return nil, err
		}
	}
	for _, s := range want[min(len(have), len(want)):] {
		if s.node == nil {
			continue
		}
		holder := p.in(file).holder
		var err error
		if file, err = file.Insert(holder, successor(holder, s.node), was.file.Source(s.Span)); err != nil {
			return nil, err
		}
	}
	return p.in(file).tidy(&was)
}

// drop deletes a slot, or only this host's name where someone has added others to its line.
func (k key) drop(file *corefile.File, s slot) (*corefile.File, error) {
	if k.sharesLine(s.node) {
		i := slices.IndexFunc(s.node.Args(), func(name string) bool { return bareName(name) == k.host })
		return file.Delete(s.node.Words[i+1].Span)
	}
	return file.Delete(s.Span)
}

// successor finds the place of a statement whose tombstone is gone: it returns the child of
// holder that follows the nearest of its old predecessors, or nil for the end.
func successor(holder, old *corefile.Node) *corefile.Node {
	siblings := old.Parent.Children
	for _, before := range slices.Backward(siblings[:slices.Index(siblings, old)]) {
		if found := named(holder.Children, before.Name()); found != nil {
			return first(holder.Children[slices.Index(holder.Children, found[len(found)-1])+1:])
		}
	}
	return first(holder.Children)
}
