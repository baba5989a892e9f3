package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/kubetend/kubetend/internal/text/redact"
)

// maxPage is how many bytes of Markdown are printed. GitHub refuses a comment of more than 65,536 characters.
const maxPage = 60_000

// page collects Markdown. Everything that a user or a cluster has written goes into a code block or a code span, whose
// backticks outnumber any in the text, so nothing in it is read as Markdown, HTML or a mention.
type page struct {
	title string
	// done is the finished Markdown, and text what goes into the next code block.
	done, text strings.Builder
	// brief is set where the whole would be too long, and leaves the diffs out. cut counts the lines left out even so.
	brief bool
	cut   int
}

// Markdown prints what render writes, as a comment for a pull request.
func Markdown(out io.Writer, render func(*Printer)) error {
	var m *page
	for _, brief := range []bool{false, true} {
		m = &page{brief: brief}
		render(&Printer{terminal: -1, page: m, flush: true})
		if m.endBlock(); m.cut == 0 {
			break
		}
	}
	text := "### kubetend: " + m.title + "\n" + m.done.String()
	switch {
	case m.cut > 0:
		text += fmt.Sprintf("\n**%d more lines, and any diffs, do not fit in a comment.** Run the command without `-o markdown` to see them.\n", m.cut)
	case m.brief:
		text += "\n**The diffs do not fit in a comment.** Run the command without `-o markdown` to see them.\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns more backticks than text has in a row.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// fitting returns the first lines of text for which the page has room beside a frame of some bytes, and counts the rest.
func (m *page) fitting(text string, frame int) string {
	end := 0
	for line := range strings.Lines(text) {
		if m.cut > 0 || m.done.Len()+frame+end+len(line) > maxPage {
			m.cut++
		} else {
			end += len(line)
		}
	}
	return text[:end]
}

func (m *page) endBlock() {
	text := clean(m.text.String())
	text = m.fitting(text, 2*len(fenceFor(text, 3)))
	if m.text.Reset(); strings.TrimSpace(text) != "" {
		fence := fenceFor(text, 3)
		fmt.Fprintf(&m.done, "\n%sdiff\n%s\n%[1]s\n", fence, strings.Trim(text, "\n"))
	}
}

func (m *page) add(markdown string) {
	m.endBlock()
	m.done.WriteString(m.fitting("\n"+markdown, 0))
}

// span returns text as a code span on one line.
func span(text string) string {
	if text = strings.Join(strings.Fields(clean(redact.Message(text))), " "); text == "" {
		return ""
	}
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// plainWords is text that needs no code span.
var plainWords = regexp.MustCompile(`^[a-zA-Z0-9 ,✓✗?-]*$`)

func (m *page) table(rows [][]string) {
	var table strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			if !plainWords.MatchString(cell) {
				// In a table, even a code span ends at a bar unless that is escaped, and a backslash may undo the escape.
				cell = span(strings.ReplaceAll(strings.ReplaceAll(cell, `\|`, `\ |`), "|", `\|`))
			}
			table.WriteString("| " + cell + " ")
		}
		table.WriteString("|\n")
		if i == 0 {
			table.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	m.add(table.String())
}
