package model

import (
	"slices"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
	"github.com/headroom/headroom/ui"
)

// place is where the operator is in a list.
type place struct {
	cursor int
	on     rowID // keeps the cursor on its row while other rows come and go
	filter string
}

// rowID tells one row of a list from the others.
type rowID struct {
	name   string
	number uint64
}

func ruleID(client string, names rule.Set) rowID { return rowID{client, uint64(names)} }

// place returns that of the present view. The Overview and Rules share one, as they share their rows.
func (m *model) place() *place {
	if m.view == ui.Overview {
		return &m.places[ui.Rules]
	}
	return &m.places[m.view]
}

// rows returns the length of the present view's list, and the id of each row.
func (m *model) rows() (int, func(int) rowID) {
	s, filter := m.shown(), m.place().filter
	switch m.view {
	case ui.Calls:
		return listed(ui.CallRows(s.calls, filter), func(c *limiter.CallRecord) rowID { return rowID{number: c.Seq} })
	case ui.P2P:
		return listed(ui.AdRows(&s.report, filter), func(ad console.Ad) rowID { return rowID{name: ad.No} })
	case ui.Settings:
		return listed(ui.SettingRows(&s.report, filter), func(s console.Setting) rowID { return rowID{name: s.Name} })
	case ui.Pools:
		return listed(ui.PoolRows(&s.report, filter), func(p limiter.PoolStatus) rowID { return rowID{p.Name + p.Account, uint64(p.Window)} })
	}
	return listed(ui.RuleRows(&s.report, m.view, filter), func(r ui.RuleRow) rowID { return ruleID(r.Client, r.Rule.Names) })
}

func listed[R any](rows []R, id func(R) rowID) (int, func(int) rowID) {
	return len(rows), func(i int) rowID { return id(rows[i]) }
}

// keepPlace finds the selected row again after the list has changed.
func (m *model) keepPlace() {
	p := m.place()
	count, id := m.rows()
	for i := range count {
		if id(i) == p.on {
			p.cursor = i
			return
		}
	}
	m.move(0)
}

func (m *model) move(by int) {
	if m.help != nil && by != 0 {
		m.help.Scroll = max(min(m.help.Scroll+by, m.help.MostScroll(m.width, m.height)), 0)
		return
	}
	p := m.place()
	count, id := m.rows()
	p.cursor, p.on = max(min(p.cursor+by, count-1), 0), rowID{}
	if following := m.view == ui.Calls && p.cursor == 0; count > 0 && !following {
		p.on = id(p.cursor)
	}
}

func (m *model) goTo(view ui.View) {
	m.view, m.help = view, nil
	m.keepPlace()
}

func (m *model) setFilter(filter string) {
	*m.place() = place{filter: filter, on: m.place().on}
	m.keepPlace()
}

func at[R any](rows []R, cursor int) (row R) {
	if cursor < len(rows) {
		row = rows[cursor]
	}
	return row
}

// The selected row of each list is the zero value if there is none.

func (m *model) selectedRule() ui.RuleRow {
	for _, row := range ui.RuleRows(&m.shown().report, ui.Rules, "") {
		if ruleID(row.Client, row.Rule.Names) == m.places[ui.Rules].on {
			return row
		}
	}
	return ui.RuleRow{}
}

func (m *model) selectedSetting() console.Setting {
	p := m.places[ui.Settings]
	return at(ui.SettingRows(&m.shown().report, p.filter), p.cursor)
}

func (m *model) selectedAd() console.Ad {
	p := m.places[ui.P2P]
	return at(ui.AdRows(&m.shown().report, p.filter), p.cursor)
}

// rulesOf returns the running rules of a client.
func (m *model) rulesOf(client string) []limiter.RuleStatus {
	clients := m.live.report.Engine.Clients
	if i := slices.IndexFunc(clients, func(c limiter.ClientStatus) bool { return c.Name == client }); i >= 0 {
		return clients[i].Rules
	}
	return nil
}
