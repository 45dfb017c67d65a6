package ui

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// span is text in one ink.
type span struct {
	text string
	ink  ink
}

func (i ink) of(text string) span { return span{text, i} }

func (i ink) f(format string, args ...any) span { return span{fmt.Sprintf(format, args...), i} }

// clean removes what a terminal would act on rather than draw.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r <= '~':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, text)
}

// characters yields what can be drawn of text, each character with its width of 1 or 2 columns.
func characters(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for rest := clean(text); rest != ""; {
			character, width := rest[:1], 1
			if rest[0] >= utf8.RuneSelf || len(rest) > 1 && rest[1] >= utf8.RuneSelf {
				character, width = ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
			}
			rest = rest[len(character):]
			if width > 2 {
				character, width = "?", 1
			}
			if width > 0 && !yield(character, width) {
				return
			}
		}
	}
}

func textWidth(text string) (total int) {
	for _, width := range characters(text) {
		total += width
	}
	return total
}

func widthOf(spans ...span) (total int) {
	for _, s := range spans {
		total += textWidth(s.text)
	}
	return total
}

// shorten cuts the middle out of a name that is too wide, since bots often differ only at the end.
func shorten(name string, width int) string {
	name = clean(name)
	excess := textWidth(name) - width
	if excess <= 0 || width < 5 {
		return name
	}
	head := ansi.Truncate(name, (width-1)/2, "") + "…"
	tail := ansi.TruncateLeft(name, excess+textWidth(head), "")
	if textWidth(head+tail) > width { // the cut fell inside a wide character
		tail = ansi.TruncateLeft(name, excess+textWidth(head)+1, "")
	}
	return head + tail
}

// wrap breaks text at spaces into at most the given number of lines. If that is too few, the last
// runs over, so that it is drawn with an ellipsis.
func wrap(text string, width, most int) []string {
	most = max(most, 1)
	var lines []string
	line, used := "", 0
	for rest := clean(text); rest != "" && len(lines) < most; {
		var word string
		word, rest, _ = strings.Cut(rest, " ")
		size := textWidth(word)
		if used > 0 && used+size > width {
			lines, line, used = append(lines, strings.TrimRight(line, " ")), "", 0
		}
		for width > 1 && size > width && len(lines) < most { // a long path
			head := ansi.Truncate(word, width, "")
			lines, word = append(lines, head), word[len(head):]
			size = textWidth(word)
		}
		if used > 0 || size > 0 {
			line, used = line+word+" ", used+size+1
		}
	}
	if used > 0 || len(lines) == 0 {
		lines = append(lines, strings.TrimRight(line, " "))
	}
	if len(lines) > most {
		lines = append(lines[:most-1], strings.Join(lines[most-1:], " "))
	}
	return lines
}

// matches reports whether each word of filter is part of some field, in any letter case.
func matches(filter string, fields ...string) bool {
	all := strings.ToLower(strings.Join(fields, " "))
	for word := range strings.FieldsSeq(strings.ToLower(filter)) {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return true
}
