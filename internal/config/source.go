package config

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// source finds where the nodes of a parsed text begin and end, in bytes. The parser gives only
// the line and column of each beginning.
type source struct {
	text    string // ends with a line break
	newline string
	lines   []int // offset of each line

	// The last position looked up, so that walking along one very long line takes linear time.
	line, column, offset int
}

func newSource(text string) *source {
	s := &source{text: text, newline: "\n", lines: []int{0}}
	if first := lineBreak.FindString(text); first != "" {
		s.newline = first
	}
	if !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, "\r") {
		s.text += s.newline
	}
	for _, span := range lineBreak.FindAllStringIndex(s.text, -1) {
		s.lines = append(s.lines, span[1])
	}
	return s
}

func (s *source) start(n *yaml.Node) int {
	if n.Line != s.line {
		s.line, s.column, s.offset = n.Line, 1, s.lines[min(n.Line, len(s.lines))-1]
	}
	for ; s.column < n.Column; s.column++ {
		_, size := utf8.DecodeRuneInString(s.text[s.offset:])
		s.offset += size
	}
	for ; s.column > n.Column; s.column-- {
		_, size := utf8.DecodeLastRuneInString(s.text[:s.offset])
		s.offset -= size
	}
	return s.offset
}

var (
	gap        = regexp.MustCompile(`^(\s|#[^\r\n]*)*`)
	properties = regexp.MustCompile(`^([&!][^\s,\]}]*(\s|#[^\r\n]*)*)*`)
	quoted     = regexp.MustCompile(`^(?s)("(\\.|[^"\\])*"|'(''|[^'])*')`)
	flowClose  = regexp.MustCompile(`^(\s|,|#[^\r\n]*)*[\]}]`)
	restOfLine = regexp.MustCompile(`^[^\r\n]*(\r\n|\r|\n)`)
	blanks     = regexp.MustCompile(`^[ \t]*`)
	comment    = regexp.MustCompile(`#[^\r\n]*`) // no valid key or value holds a #
)

// skip returns the offset after what pattern matches at the given offset.
func (s *source) skip(pattern *regexp.Regexp, at int) int {
	return at + len(pattern.FindString(s.text[at:]))
}

// after returns the offset just past the given mark if that is the next token, or else at itself.
func (s *source) after(mark string, at int) int {
	if next := s.skip(gap, at); strings.HasPrefix(s.text[next:], mark) {
		return next + len(mark)
	}
	return at
}

// body returns where a node begins, past its anchor and tag.
func (s *source) body(n *yaml.Node) int { return s.skip(properties, s.start(n)) }

func (s *source) end(n *yaml.Node) int {
	switch {
	case n.Kind == yaml.AliasNode:
		return s.start(n) + len("*") + len(n.Value)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n)
	case len(n.Content) == 0:
		return s.skip(flowClose, s.body(n)+1)
	case isFlow(n):
		return s.skip(flowClose, s.itemEnd(n, itemCount(n)-1))
	}
	return s.itemEnd(n, itemCount(n)-1)
}

func (s *source) scalarEnd(n *yaml.Node) int {
	at := s.body(n)
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		return s.skip(quoted, at)
	}
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		at = s.skip(restOfLine, at)
	}
	for word := range strings.FieldsSeq(n.Value) { // the text may be folded over several lines
		at = s.after(word, at)
	}
	return at
}

// itemCount returns the number of a list's elements or of a mapping's keys.
func itemCount(n *yaml.Node) int {
	if n.Kind == yaml.MappingNode {
		return len(n.Content) / 2
	}
	return len(n.Content)
}

// itemStart returns where an item begins: at its key, its dash, or the element itself.
func (s *source) itemStart(n *yaml.Node, i int) int {
	switch {
	case n.Kind == yaml.MappingNode:
		at := s.start(n.Content[2*i])
		if before := strings.TrimRight(s.text[:at], " "); strings.HasSuffix(before, "?") { // an explicit key
			return len(before) - 1
		}
		return at
	case isFlow(n):
		return s.start(n.Content[i])
	case i == 0:
		return s.body(n)
	}
	return s.skip(gap, s.itemEnd(n, i-1))
}

func (s *source) itemEnd(n *yaml.Node, i int) int {
	if n.Kind != yaml.MappingNode {
		return s.end(n.Content[i])
	}
	if value := n.Content[2*i+1]; value.Kind != yaml.ScalarNode || value.Value != "" || value.Style != 0 {
		return s.end(value)
	}
	return s.after(":", s.end(n.Content[2*i])) // no value is written
}

func (s *source) lineStart(at int) int { return strings.LastIndexAny(s.text[:at], "\r\n") + 1 }

func (s *source) beginsLine(at int) bool { return s.skip(blanks, s.lineStart(at)) == at }

// indent returns the spaces that reach the column of at.
func (s *source) indent(at int) string {
	return strings.Repeat(" ", utf8.RuneCountInString(s.text[s.lineStart(at):at]))
}
