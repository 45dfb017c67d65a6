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

// RuleRows returns the rules of every client that match the filter. Only the Rules view lists
// clients without rules.
func RuleRows(r *console.Report, view View, filter string) []RuleRow {
	total := 0
	for _, c := range r.Engine.Clients {
		total += max(len(c.Rules), 1)
	}
	rows := make([]RuleRow, 0, total)
	for _, c := range r.Engine.Clients {
		if len(c.Rules) == 0 && view == Rules && matches(filter, c.Name) {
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
	clients := slices.DeleteFunc(slices.Clone(f.Report.Engine.Clients), func(c limiter.ClientStatus) bool {
		return len(c.Rules) == 0 && f.View != Rules
	})
	p := f.listBox(a, "Rules", len(rows), "No client has rules of its own. The shared limits still apply.")
	clientWidth := 0
	if len(clients) == 1 {
		p.note(muted.of("client "), plain.of(clients[0].Name))
	} else if len(clients) > 1 {
		clientWidth = clamp(widest(clients, func(c limiter.ClientStatus) string { return c.Name }), 6, max(p.w/8, 8))
		p.note(muted.of(plural(len(clients), "client")))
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
		{title: "CLIENT", width: clientWidth, spare: 2, text: func(r RuleRow) span { return accent.of(r.Client) }},
		{title: "FUNCTION", width: clamp(p.w-51-clientWidth, clamp(p.w/5, 9, 15), min(nameWidth, 25)), most: nameWidth, draw: f.drawRuleName},
		{title: "MODE", width: 5, spare: 4, text: ifRule(func(r RuleRow) span { return muted.of(r.Rule.Mode.String()) })},
		{title: "LIMIT", width: max(widest(near, limitText), 5), spare: 1, text: ifRule(func(r RuleRow) span { return plain.of(limitText(r)) })},
		{title: "LEFT", width: clamp(p.w/3, 6, 13), most: 48, draw: drawRuleLevel},
		{title: "RESET", width: 6, spare: 3, right: true, text: ifRule(func(r RuleRow) span {
			if r.Rule.Mode == rule.Rate && r.Left >= float64(r.Rule.Capacity()) {
				return muted.of("full")
			}
			return plain.of(countdown(r.ResetIn))
		})},
		{title: "PASSED", width: 6, spare: 6, right: true, text: ifRule(func(r RuleRow) span { return tally(r.Passed, plain) })},
		{title: "REFUSED", width: 7, spare: 5, right: true, text: ifRule(func(r RuleRow) span { return tally(r.Refused, bad) })},
	}, rows, f.Cursor)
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

func (f *Frame) drawRulesView(a area) {
	rows := RuleRows(&f.Report, Rules, f.Filter)
	if clients := f.Report.Engine.Clients; len(clients) > 0 && a.h-len(rows)-8 >= min(len(clients), 4)+3 {
		drawClients(a.cutBottom(min(len(clients)+3, a.h-len(rows)-8)), clients)
	}
	if a.h >= 12 && f.Cursor < len(rows) {
		if spare := a.h - len(rows) - 8; spare >= 5 {
			f.drawCallsUnder(a.cutBottom(spare), rows[f.Cursor])
		}
		f.drawRuleInWords(a.cutBottom(5), rows[f.Cursor])
	}
	f.drawRules(a, rows)
}

func (f *Frame) drawCallsUnder(a area, row RuleRow) {
	var rules []limiter.RuleStatus
	for _, c := range f.Report.Engine.Clients {
		if c.Name == row.Client {
			rules = c.Rules
		}
	}
	f.drawTail(a.box("Its recent calls", faint), func(c call) bool {
		i := ruleFor(rules, c.Function)
		return c.Client == row.Client && (len(rules) == 0 || i >= 0 && rules[i].Rule == row.Rule)
	})
}

func (f *Frame) drawRuleInWords(a area, row RuleRow) {
	p := a.box("In words", faint)
	if file := f.Report.File; file.Embedded {
		p.footnotes([]span{muted.of("built-in rules; saving writes " + file.Path)})
	} else {
		p.footnotes(labelled("file", muted.of(file.Path)))
	}
	r := row.Rule
	if r.Names == 0 {
		p.paragraph(plain, row.Client+" has no rules of its own. Its calls meet only the limits that all clients share.")
		return
	}
	p.note(muted.of(":" + r.String()))
	p.paragraph(plain, row.Client+" may call "+explain(r, f.Report.Engine.Settings.Timezone))
}

func explain(r rule.Rule, zone string) string {
	what := strings.ReplaceAll(r.Names.String(), ",", ", ")
	if r.Names == rule.Others {
		what = "the functions that have no rule of their own"
	}
	text := what + " " + plural(r.Count, "time")
	if r.Names == rule.Others || strings.Contains(what, ",") {
		text += " in all"
	}
	switch {
	case r.Window.Daily():
		text += fmt.Sprintf(" a day. The count starts again at %s, %s time.", r.Window.String()[1:], zone)
	case r.Mode == rule.Quota:
		text += fmt.Sprintf(" in each fixed window of %s.", r.Window)
	default:
		text += fmt.Sprintf(" every %s, from a bucket that refills evenly and holds %d.", r.Window, r.Capacity())
	}
	if r.Delay {
		return text + " A call that does not fit waits its turn."
	}
	return text + " A call that does not fit fails at once."
}

func drawClients(a area, clients []limiter.ClientStatus) {
	type client = limiter.ClientStatus
	count := func(title string, spare int, i ink, of func(limiter.Totals) uint64) column[client] {
		return column[client]{title: title, width: len(title), most: 10, spare: spare, right: true,
			text: func(c client) span { return tally(of(c.Totals), i) }}
	}
	p := a.box("Clients", faint)
	p.note(muted.of("since the start"))
	drawTable(p, []column[client]{
		{title: "CLIENT", width: 8, most: 32, text: func(c client) span { return accent.of(c.Name) }},
		count(" SENT", 0, plain, func(t limiter.Totals) uint64 { return t.Sent }),
		count("DELAYED", 3, warn, func(t limiter.Totals) uint64 { return t.Delayed }),
		count("REFUSED", 1, bad, func(t limiter.Totals) uint64 { return t.Refused }),
		count("FAILED", 4, bad, func(t limiter.Totals) uint64 { return t.Failed }),
		count("WEIGHT", 2, plain, func(t limiter.Totals) uint64 { return t.Weight }),
	}, clients, noCursor)
}
