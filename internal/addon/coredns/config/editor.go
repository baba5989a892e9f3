package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kubetend/kubetend/internal/text/corefile"
)

// Editor reads and writes the settings of one file. It batches edits that cannot affect each other, so that thousands
// of zones or hosts need only a few parses.
type Editor struct {
	// text is the file as of the last commit. file indexes that text and collects the pending edits.
	text string
	file *index
	// err is set if the text does not parse or a commit has failed. The Editor is unusable after that.
	err error
	// main is the Corefile, if this file is one that it imports.
	main *index
	// parse reads the text as server blocks or as directives.
	parse func(string) (*corefile.File, error)
	ranks map[Name]int
	// lineBreak is appended to a text that lacks a final line break, so that the last line can be edited like any
	// other. It is part of file, but not of text.
	lineBreak string

	// written has the scopes with a pending edit. kinds has, for each block with a pending edit, the kind of setting
	// that was edited.
	written   map[scope]bool
	kinds     map[scope]string
	emptied   []emptied
	originals []*index
}

// scope identifies the part of the file that one setting occupies. A block that does not exist yet is identified by
// its address.
type scope struct {
	block        *corefile.Node
	address      corefile.Address
	plugin, line string
	host, ip     string
}

// emptied is a setting whose removal may have left its block empty. original may be nil.
type emptied struct {
	Name
	original *place
}

// NewEditor opens a Corefile.
func NewEditor(text string) *Editor { return (&Editor{parse: corefile.Parse}).open(text) }

// Imported opens a file of server blocks that e's Corefile imports. New blocks in it listen on the same addresses and
// port as e's root block.
func (e *Editor) Imported(text string) *Editor {
	return (&Editor{main: e.file, parse: corefile.Parse}).open(text)
}

// NewOverrideEditor opens a file that is imported inside the root block.
func NewOverrideEditor(text string) *Editor {
	return (&Editor{parse: corefile.ParseDirectives}).open(text)
}

func (e *Editor) open(text string) *Editor {
	if text != "" && !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, "\r") {
		e.lineBreak = "\n"
		if strings.Contains(text, "\r\n") {
			e.lineBreak = "\r\n"
		}
	}
	file, err := e.parse(text + e.lineBreak)
	if err != nil {
		e.text, e.err = text, fmt.Errorf("the Corefile does not parse: %w", err)
		return e
	}
	e.begin(file)
	return e
}

func (e *Editor) begin(file *corefile.File) {
	e.text, e.file = strings.TrimSuffix(file.String(), e.lineBreak), newIndex(file.Batch(), e.main)
	e.written, e.kinds = map[scope]bool{}, map[scope]string{}
}

// Text returns the file with every edit made.
func (e *Editor) Text() (string, error) {
	e.commit()
	return e.text, e.err
}

func (e *Editor) commit() {
	for e.err == nil && (e.file.Pending() > 0 || len(e.emptied) > 0) {
		if e.file.Pending() == 0 {
			e.removeEmptied()
			continue
		}
		var file *corefile.File
		file, e.err = e.file.Commit()
		if e.err == nil {
			e.begin(file)
		}
	}
}

func (e *Editor) removeEmptied() {
	removed := map[*corefile.Node]bool{}
	for _, each := range e.emptied {
		if p, pending := each.in(e.file), e.file.Pending(); !removed[p.parent] {
			e.err = cmp.Or(e.err, p.removeIfEmpty(each.original))
			removed[p.parent] = e.file.Pending() > pending
		}
	}
	e.emptied = nil
}

// locate finds a setting's place. It commits first if a pending edit could affect the result.
func (e *Editor) locate(name string) (place, error) {
	k, err := parseName(name)
	if err = cmp.Or(err, e.err); err != nil {
		return place{}, err
	}
	p := e.placeOf(k)
	if kind := e.kinds[p.blockScope()]; !p.independent() || e.written[p.scope()] || kind != "" && kind != p.batchKind() {
		e.commit()
		p = e.placeOf(k)
	}
	return p, e.err
}

func (e *Editor) placeOf(k Name) place {
	p := k.in(e.file)
	p.ranks = e.ranks
	return p
}

// batchKind is the same for the settings of a block that can be edited without a commit in between.
func (p place) batchKind() string {
	if p.Line != "" {
		return "lines"
	}
	return p.Kind
}

func (p place) blockScope() scope {
	if p.block != nil {
		return scope{block: p.block}
	}
	return scope{address: p.file.addressFor(p.blockKeys()[0]).WithDefaultPort()}
}

func (p place) scope() scope {
	s := p.blockScope()
	s.plugin, s.line, s.host, s.ip = p.Plugin, p.Line, p.Host, p.IP
	return s
}

// independent reports whether an edit here leaves alone the settings of other blocks, and the other hosts.
func (p place) independent() bool {
	switch {
	case p.Line != "":
		// The key of a rewrite of one name has two words.
		return p.Plugin == "rewrite" && strings.HasPrefix(p.Line, "name ") && strings.Count(p.Line, " ") == 1
	case p.Kind != KindHost:
		return p.Zone() != "." && (p.block == nil || p.block != p.file.root)
	}
	for _, n := range p.nodes() {
		if p.sharesLine(n) {
			return false
		}
	}
	return p.parent != nil && p.parent.Open != nil
}

// Get returns a setting's value in the form of Setting.Value, or nil if it is absent, and a text
// from which Restore can bring it back. It looks into the text's own snippets, but not into
// imported files. A plugin that appears several times gives a list, which equals no declared value.
func (e *Editor) Get(name string) (value json.RawMessage, original string, err error) {
	k, err := parseName(name)
	if err = cmp.Or(err, e.err); err != nil {
		return nil, "", err
	}
	if k.Kind == KindFile {
		text, err := e.Text()
		return encode(text), "", err
	}
	// A pending edit can change this value only if it is to the same setting, or to another kind of setting in the
	// same block. Otherwise no commit is needed.
	now := k.in(e.file)
	if kind := e.kinds[now.blockScope()]; kind == "" || kind == now.batchKind() && !e.written[now.scope()] {
		return now.value(), e.text, nil
	}
	p, err := e.locate(name)
	if err != nil {
		return nil, "", err
	}
	return p.value(), e.text, nil
}

// Set merges a setting into the text. A nil value removes it and leaves a comment in its place for Restore.
func (e *Editor) Set(name string, value json.RawMessage) error {
	if name == KindFile {
		*e = *(&Editor{parse: e.parse, ranks: e.ranks}).open(Text(value))
		return e.err
	}
	return e.edit(name, func(p place) error { return p.set(value) })
}

// Restore puts a setting back as it is in original, byte for byte and in its old position. A block or hosts plugin
// that was created for the setting is removed once it is empty. Other edits are kept.
func (e *Editor) Restore(name, original string) error {
	was, err := e.parseOriginal(original)
	if err != nil {
		return fmt.Errorf("%s: its saved original does not parse: %w", name, err)
	}
	if k := ParseName(name); k.Kind == KindHost && k.sharesLine(first(k.in(was).nodes())) {
		// The line's other names may be restored too, and each must see the others.
		e.commit()
		defer e.commit()
	}
	return e.edit(name, func(p place) error { return p.restore(p.in(was)) })
}

func (e *Editor) edit(name string, do func(place) error) error {
	p, err := e.locate(name)
	if err != nil {
		return err
	}
	p.emptied = &e.emptied
	if err := do(p); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	e.written[p.scope()], e.kinds[p.blockScope()] = true, p.batchKind()
	if !p.independent() {
		e.commit()
		if e.err != nil {
			return fmt.Errorf("%s: %w", name, e.err)
		}
	}
	return nil
}

func (e *Editor) parseOriginal(text string) (*index, error) {
	for _, known := range e.originals {
		if known.String() == text {
			return known, nil
		}
	}
	file, err := e.parse(text)
	if err != nil {
		return nil, err
	}
	e.originals = append(e.originals, newIndex(file, e.main))
	return e.originals[len(e.originals)-1], nil
}
