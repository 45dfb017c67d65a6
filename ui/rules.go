package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

// RuleRow is a rule of a client. A client without rules has one row, whose rule names nothing.
type RuleRow struct {
	Client string
	limiter.RuleStatus
}

// listed reports whether a client has rows. One without rules has a row only in the Rules view, and
// only if it is a bot.
func listed(c limiter.ClientStatus, view View) bool {
	return len(c.Rules) > 0 || view == Rules && c.Name != console.Housekeeper
}

// RuleRows returns the rules of every client that match the filter.
func RuleRows(r *console.Report, view View, filter string) []RuleRow {
	total := 0
	for _, c := range r.Engine.Clients {
		total += max(len(c.Rules), 1)
	}
	rows := make([]RuleRow, 0, total)
	for _, c := range r.Engine.Clients {
		if len(c.Rules) == 0 && listed(c, view) && matches(filter, c.Name) {
			rows = append(rows, RuleRow{Client: c.Name})
		}
		for _, status := range c.Rules {
			if filter == "" || matches(filter, c.Name, status.Rule.String()) {
				rows = append(rows, RuleRow{c.Name, status})
			}
		}
	}
	return rows
}

// ruleFor returns the index of the rule that counts a function, or -1.
func ruleFor(rules []limiter.RuleStatus, f rule.Function) int {
	if own := slices.IndexFunc(rules, func(r limiter.RuleStatus) bool { return r.Rule.Names.Has(f) }); own >= 0 {
		return own
	}
	return slices.IndexFunc(rules, func(r limiter.RuleStatus) bool { return r.Rule.Names == rule.Others })
}

func (f *Frame) drawRules(a area, rows []RuleRow) {
	var clients, unruled []string
	for _, c := range f.Report.Engine.Clients {
		if listed(c, f.View) {
			clients = append(clients, c.Name)
		} else if c.Name != console.Housekeeper && c.Totals.Sent+c.Totals.Refused > 0 {
			unruled = append(unruled, c.Name)
		}
	}
	p := f.listBox(a, "Rules", len(rows), "No client has rules of its own. The shared limits still apply.")
	var clientWidth, longestClient int
	if len(clients) > 1 && p.w >= 50 {
		longestClient = widest(clients, func(name string) string { return name })
		clientWidth = clamp(longestClient, 6, max(p.w/8, 8))
		p.note(muted.of(plural(len(clients), "client")))
	} else if f.Cursor < len(rows) {
		p.note(muted.of("client "), plain.of(shorten(rows[f.Cursor].Client, p.w/2)))
	}
	if len(unruled) > 0 && len(rows) > 0 { // else it is a riddle why calls flow and no rule counts them
		edge := p.bottom
		edge.cutRight(15)
		edge.write(muted.of(" no rules for " + strings.Join(unruled, ", ") + " "))
	}
	// Widths come from the rows near the cursor, since there may be thousands.
	near := rows[clamp(f.Cursor-p.h, 0, len(rows)):clamp(f.Cursor+p.h, 0, len(rows))]
	nameWidth := max(widest(near, func(r RuleRow) string { return "● " + r.Rule.Names.String() }), 15)
	ifRule := func(text func(RuleRow) span) func(RuleRow) span {
		return func(r RuleRow) span {
			if r.Rule.Names == 0 {
				return span{}
			}
			return text(r)
		}
	}
	drawTable(p, []column[RuleRow]{
		{title: "CLIENT", width: clientWidth, most: longestClient, spare: 2, draw: func(a area, r RuleRow) { drawClientName(a, r.Client) }},
		{title: "FUNCTION", width: clamp(p.w-51-clientWidth, clamp(p.w/5, 9, 15), min(nameWidth, 25)), most: nameWidth, draw: f.drawRuleName},
		{title: "MODE", width: 5, spare: 4, text: ifRule(func(r RuleRow) span { return muted.of(r.Rule.Mode.String()) })},
		{title: "LIMIT", width: max(widest(near, limitText), 5), spare: 1, text: ifRule(func(r RuleRow) span { return plain.of(limitText(r)) })},
		{title: "LEFT", width: clamp(p.w/3, 6, 13), most: 48, draw: drawRuleLevel},
		{title: "RESET", width: 6, spare: 3, right: true, text: ifRule(resetText)},
		{title: "PASSED", width: 6, spare: 6, right: true, text: ifRule(func(r RuleRow) span { return tally(r.Passed, plain) })},
		{title: "REFUSED", width: 7, spare: 5, right: true, text: ifRule(func(r RuleRow) span { return tally(r.Refused, bad) })},
	}, rows, f.Cursor)
}

func drawClientName(a area, name string) area { return a.write(accent.of(shorten(name, a.w))) }

func resetText(r RuleRow) span {
	switch {
	case r.Rule.Mode == rule.Rate && r.Left >= float64(r.Rule.Capacity()):
		return muted.of("full")
	case r.Rule.Mode == rule.Rate && r.ResetIn == 0: // calls in the shared queue have claimed its tokens
		return muted.of("queued")
	}
	return plain.of(countdown(r.ResetIn))
}

func limitText(r RuleRow) string {
	text := r.Rule.Limit()
	if r.Rule.Burst > 0 {
		text += fmt.Sprintf(" burst %d", r.Rule.Burst)
	}
	if r.Rule.Delay {
		text += " delay"
	}
	return text
}

func (f *Frame) drawRuleName(a area, r RuleRow) {
	name := r.Rule.Names.String()
	if slices.Contains(f.Report.File.UnsavedRules[r.Client], name) {
		a = a.write(f.unsavedMark())
	}
	switch r.Rule.Names {
	case 0:
		a.write(muted.of("no rules"))
	case rule.Others:
		a.write(plain.of(name)).writeWhole(span{}, []span{muted.of(" all others")})
	default:
		a.write(plain.of(name))
	}
}

func drawRuleLevel(a area, r RuleRow) {
	if r.Rule.Names == 0 {
		return
	}
	left := shareOf(int(r.Left), r.Rule.Capacity()) // a part of a call is of no use
	figure := bold.of(compact(int(r.Left)))
	if r.Left < 1 {
		figure.ink |= bad
	}
	a.meter(left, levelInk(left), min(4, a.w/3), figure)
	if r.Waiting > 0 { // then the gauge is empty, and has room
		a.part(0, 0, a.w-2, 1).write((warn | bold).of(compact(r.Waiting)+" waiting"), plain.of(" "))
	}
}
