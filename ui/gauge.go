package ui

import "math"

// columnsOf rounds a share to columns, so that only nothing looks empty and only all looks full.
func columnsOf(share float64, width int) int {
	switch {
	case share <= 0:
		return 0
	case share >= 1:
		return width
	}
	return clamp(int(math.Round(share*float64(width))), 1, width-1)
}

func (a area) gauge(share float64, i ink) {
	a = a.row(0)
	a.cutLeft(columnsOf(share, a.w)).fill('■', i)
	a.fill('·', faint)
}

// meter is a gauge followed by its figure, which gets the given number of columns.
func (a area) meter(share float64, i ink, columns int, figure ...span) {
	a.cutRight(max(columns, widthOf(figure...)) + 1).writeRight(figure...)
	a.gauge(share, i)
}

// levelInk colours the share that is left of a budget.
func levelInk(left float64) ink {
	switch {
	case left < 0.1:
		return bad
	case left < 0.35:
		return warn
	}
	return good
}
