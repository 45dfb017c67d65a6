package ui

import "math"

// Charts are drawn in braille, whose cell is two dots wide and four high.
const (
	noDots     = '\u2800'
	allDots    = '\u28ff'
	dotsInCell = 4
)

// dots returns the cell whose left and right halves are filled from the bottom to the given heights.
func dots(left, right int) rune {
	return noDots | []rune{0, 0x40, 0x44, 0x46, 0x47}[clamp(left, 0, dotsInCell)] | []rune{0, 0x80, 0xa0, 0xb0, 0xb8}[clamp(right, 0, dotsInCell)]
}

// asciiForDots goes by the highest dot of the cell.
func asciiForDots(cell rune) byte {
	switch {
	case cell&0x09 != 0:
		return '#'
	case cell&0x12 != 0:
		return '+'
	case cell&0x24 != 0:
		return ':'
	}
	return '_'
}

// dotsHigh returns the height of a value. Zero lies on the base line, and anything more is above it.
func dotsHigh(value, peak, rows int) int {
	return 1 + int(math.Ceil(min(shareOf(max(value, 0), peak), 1)*float64(rows*dotsInCell-1)))
}

// plot fills the area under values, one to a column. inkAt colours each row by the share of peak
// that is at its middle.
func (a area) plot(values []int, peak int, inkAt func(share float64) ink) {
	for x, value := range values {
		right := dotsHigh(value, peak, a.h)
		left := right
		if x > 0 && values[x-1] > 0 && value > 0 {
			left = (dotsHigh(values[x-1], peak, a.h) + right + 1) / 2
		}
		for row := 0; row < a.h && row*dotsInCell < max(left, right); row++ {
			i := inkAt((float64(row) + 0.5) / float64(a.h))
			if value == 0 {
				i = faint
			}
			a.set(x, a.h-1-row, dots(left-row*dotsInCell, right-row*dotsInCell), i)
		}
	}
}

// sparkline prints values on one row, two to a column.
func sparkline(values []int, peak int, i ink) (spans []span) {
	for x := 1; x < len(values); x += 2 {
		cell := i.of(string(dots(dotsHigh(values[x-1], peak, 1), dotsHigh(values[x], peak, 1))))
		if values[x-1]+values[x] == 0 {
			cell.ink = faint
		}
		spans = append(spans, cell)
	}
	return spans
}
