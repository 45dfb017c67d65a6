package ui

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// canvas is the screen as a grid. Panels draw through an area, which clips, so that no data and
// no size can make a line wrap.
type canvas struct {
	width    int
	cells    []cell
	clusters []string // characters of several runes
}

// cell holds a rune, blank, wideTail, or firstCluster plus an index into canvas.clusters.
type cell struct {
	glyph rune
	ink   ink
}

const (
	blank        rune = 0
	wideTail     rune = -1 // the second column of a wide character
	firstCluster rune = utf8.MaxRune + 1
)

func newCanvas(width, height int) area {
	width, height = max(width, 1), max(height, 1)
	return area{&canvas{width: width, cells: make([]cell, width*height)}, 0, 0, width, height}
}

func (c *canvas) glyphOf(character string) rune {
	if r, size := utf8.DecodeRuneInString(character); size == len(character) {
		return r
	}
	c.clusters = append(c.clusters, character)
	return firstCluster + rune(len(c.clusters)-1)
}

// put sets one cell, and blanks what is left of a wide character that was there.
func (c *canvas) put(x, y int, to cell) {
	i := y*c.width + x
	if c.cells[i].glyph == wideTail {
		c.cells[i-1].glyph = blank
	}
	if x+1 < c.width && c.cells[i+1].glyph == wideTail {
		c.cells[i+1].glyph = blank
	}
	c.cells[i] = to
}

func (c *canvas) render(t *Theme) string {
	var out strings.Builder
	out.Grow(3 * len(c.cells))
	for at := 0; at < len(c.cells); at += c.width {
		if at > 0 {
			out.WriteByte('\n')
		}
		row := c.cells[at : at+c.width]
		for len(row) > 0 && row[len(row)-1].invisible() {
			row = row[:len(row)-1]
		}
		current := ""
		for _, cell := range row {
			if start := t.start[cell.ink]; start != current {
				if current != "" {
					out.WriteString(ansi.ResetStyle)
				}
				out.WriteString(start)
				current = start
			}
			c.writeGlyph(&out, cell.glyph, t.ascii)
		}
		if current != "" {
			out.WriteString(ansi.ResetStyle)
		}
	}
	return out.String()
}

func (c cell) invisible() bool {
	return (c.glyph == blank || c.glyph == ' ') && c.ink&(reverse|selected) == 0
}

func (c *canvas) writeGlyph(out *strings.Builder, glyph rune, ascii bool) {
	switch {
	case glyph == blank:
		out.WriteByte(' ')
	case glyph > 0 && glyph < utf8.RuneSelf:
		out.WriteByte(byte(glyph))
	case ascii && asciiFor[glyph] != 0:
		out.WriteRune(asciiFor[glyph])
	case ascii && glyph >= noDots && glyph <= allDots:
		out.WriteByte(asciiForDots(glyph))
	case ascii:
		out.WriteByte('?')
	case glyph >= firstCluster:
		out.WriteString(c.clusters[glyph-firstCluster])
	case glyph != wideTail:
		out.WriteRune(glyph)
	}
}
