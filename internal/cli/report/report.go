// Package report prints what the engine returns, for people and for programs.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/fatih/color"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/text/redact"
)

// maxRows is how many lines of one kind are shown before the rest are counted.
const maxRows = 10

// Printer writes text to one stream.
type Printer struct {
	out io.Writer
	// terminal is the stream's file descriptor if it is an interactive one, or -1.
	terminal int
	colour   bool
	// shared leaves out what differs between clusters that otherwise have the same plan.
	shared bool
	// page is set where the output is Markdown, and takes the place of out.
	page *page
	// flush prints a diff without indentation, since a code block colours only the marks that start a line.
	flush bool
}

// New returns a printer that uses colour on a terminal, unless NO_COLOR is set.
func New(out io.Writer) *Printer {
	p := &Printer{out: out, terminal: -1}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.terminal, p.colour = int(file.Fd()), os.Getenv("NO_COLOR") == ""
	}
	return p
}

// Data writes value as "json" or "yaml".
func Data[T any](out io.Writer, format string, value T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	encoded := text.Bytes()
	if err == nil && format == "yaml" {
		encoded, err = yaml.JSONToYAML(encoded)
	}
	if err == nil {
		_, err = out.Write(encoded)
	}
	return err
}

// Error prints why a command stopped.
func (p *Printer) Error(err error) {
	p.line("%s %s", p.paint(color.FgRed, "error:"), strings.ReplaceAll(clean(err.Error()), "\n", "\n       "))
}

// Text prints text as it is.
func (p *Printer) Text(text string) { p.write(text) }

// Prompt asks a question, and leaves the cursor behind it.
func (p *Printer) Prompt(question string) { p.write(p.paint(color.Bold, question)) }

func (p *Printer) line(format string, args ...any) {
	p.write(redact.Message(fmt.Sprintf(format, args...)) + "\n")
}

// write ignores a closed stream: losing the output must not cut a change short.
func (p *Printer) write(text string) {
	if p.page != nil {
		p.page.text.WriteString(text)
		return
	}
	_, _ = io.WriteString(p.out, text)
}

// verdict prints a command's answer. It ends the text, and heads a page of Markdown.
func (p *Printer) verdict(attribute color.Attribute, text string) {
	if p.page != nil {
		p.page.title = text
		return
	}
	p.line("%s", p.paint(attribute, text))
}

// block prints text with every line indented.
func (p *Printer) block(indent, text string) {
	for line := range strings.Lines(text) {
		p.line("%s%s", indent, strings.TrimRight(line, "\r\n"))
	}
}

func (p *Printer) paint(attribute color.Attribute, text string) string {
	if !p.colour {
		return text
	}
	brush := color.New(attribute)
	brush.EnableColor()
	return brush.Sprint(text)
}

// clean removes control characters, so that text from a pod's log cannot send escape sequences to the terminal.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r == 0x7f {
			return -1
		}
		return r
	}, text)
}

// words joins the parts that are not empty.
func words(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
