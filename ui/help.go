package ui

// Help is the list of keys.
type Help struct {
	Groups []HelpGroup
	Scroll int // in lines, on a screen too small for it all
}

// HelpGroup is the keys of one subject.
type HelpGroup struct {
	Title string
	Keys  []Hint
}

const (
	helpKeyWidth    = 10
	helpColumnWidth = 38
)

// columns deals the lines out, in groups that stay whole, to columns of about equal height.
func (h *Help) columns(width int) (columns [][]Hint, height int) {
	total := 0
	for _, g := range h.Groups {
		total += len(g.Keys) + 2
	}
	count := clamp(width/helpColumnWidth, 1, 3)
	columns = make([][]Hint, count)
	dealt := 0
	for _, g := range h.Groups {
		at := (dealt + (len(g.Keys)+2)/2) * count / total
		dealt += len(g.Keys) + 2
		if len(columns[at]) > 0 {
			columns[at] = append(columns[at], Hint{})
		}
		columns[at] = append(append(columns[at], Hint{Does: g.Title}), g.Keys...)
		height = max(height, len(columns[at]))
	}
	return columns, height
}

// Lines returns how many lines the help takes on a screen of the given width.
func (h *Help) Lines(width int) int {
	_, height := h.columns(width - 4)
	return height
}

func (h *Help) draw(a area) {
	p := a.box("Help", accent)
	p.footnotes([]span{muted.of("a call passes: its rule → ad buckets → global bucket → weight → breaker")})
	columns, height := h.columns(p.w)
	if height > p.h {
		p.note(accent.of("↑↓ "), muted.of("more"))
	}
	first := clamp(h.Scroll, 0, height-p.h)
	width := min(p.w/len(columns), 56)
	for x, lines := range columns {
		for y, line := range lines[min(first, len(lines)):] {
			row := p.part(x*width, y, width-1, 1)
			if line.Key == "" {
				row.write((warn | bold).of(line.Does))
				continue
			}
			row.cutLeft(helpKeyWidth).write((accent | bold).of(line.Key))
			row.write(plain.of(line.Does))
		}
	}
}
