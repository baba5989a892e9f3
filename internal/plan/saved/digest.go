package saved

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/text/wording"
)

// maxShown is how many changed lines of one part are shown.
const maxShown = 10

// Part is one thing that a plan depends on, or the plan itself.
type Part struct {
	Name string
	// Content is all of it, and Shown the same as lines for people, with secrets masked.
	Content, Shown string
}

// Digest stands for a Part in the file.
type Digest struct {
	Name    string `json:"name"`
	Content string `json:"content"`
	// Lines has a short digest of each shown line, by which the lines that have changed are found.
	Lines string `json:"lines,omitempty"`
}

// Key is a cluster's identity. Digests are keyed with it, so that the file alone gives no way to test guesses of a
// secret.
type Key string

func (k Key) sum(text string, size int) string {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:size])
}

// Identity returns the cluster's identity in the file.
func (k Key) Identity() string { return k.sum("", 16) }

func (k Key) lineSum(line string) string { return k.sum(line, 3) }

// Digests returns the digest of each part.
func (k Key) Digests(parts []Part) (digests []Digest) {
	for _, part := range parts {
		var lines []string
		for line := range strings.Lines(part.Shown) {
			lines = append(lines, k.lineSum(line))
		}
		digests = append(digests, Digest{part.Name, k.sum(part.Content, 16), strings.Join(lines, " ")})
	}
	return digests
}

// Changes says, in lines for people, how the parts differ from the saved digests.
func (k Key) Changes(saved []Digest, now []Part) (changes []string) {
	for _, part := range now {
		switch i := slices.IndexFunc(saved, func(d Digest) bool { return d.Name == part.Name }); {
		case i < 0:
			changes = append(changes, part.Name+" is new")
		case saved[i].Content != k.sum(part.Content, 16):
			changes = append(append(changes, part.Name+" has changed:"), k.changedLines(saved[i], part)...)
		}
	}
	for _, digest := range saved {
		if !slices.ContainsFunc(now, func(part Part) bool { return part.Name == digest.Name }) {
			changes = append(changes, digest.Name+" is gone")
		}
	}
	return changes
}

func (k Key) changedLines(saved Digest, now Part) (lines []string) {
	old, gone := map[string]int{}, len(strings.Fields(saved.Lines))
	for sum := range strings.FieldsSeq(saved.Lines) {
		old[sum]++
	}
	for line := range strings.Lines(now.Shown) {
		if sum := k.lineSum(line); old[sum] > 0 {
			old[sum]--
			gone--
		} else {
			lines = append(lines, "  + "+strings.TrimSpace(line))
		}
	}
	if len(lines) > maxShown {
		lines = append(lines[:maxShown], fmt.Sprintf("  and %d more", len(lines)-maxShown))
	}
	switch {
	case gone > 0:
		return append(lines, "  - "+wording.Plural(gone, "line")+" of before")
	case len(lines) == 0:
		return []string{"  in a value that is not shown, or in the order of its lines"}
	}
	return lines
}
