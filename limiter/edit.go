package limiter

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/limiter/rule"
)

// Rules returns the client's rules, in order.
func (c *Client) Rules() []rule.Rule {
	c.engine.mu.Lock()
	defer c.engine.mu.Unlock()
	return c.ruleValues()
}

func (c *Client) ruleValues() []rule.Rule {
	var rules []rule.Rule
	for _, g := range c.rules {
		rules = append(rules, g.rule)
	}
	return rules
}

// SetRule sets, deletes or clears, as [rule.Apply] does. What was spent stays
// spent, and waiting calls are judged again. After an error nothing has changed.
func (c *Client) SetRule(edit rule.Rule) error {
	if err := edit.Validate(); err != nil {
		return err
	}
	c.engine.lock()
	defer c.engine.unlock()
	c.install(rule.Apply(c.ruleValues(), edit))
	return nil
}

// SetRules replaces all of the client's rules in one edit.
func (c *Client) SetRules(rules []rule.Rule) error {
	var named rule.Set
	var applied []rule.Rule
	for _, r := range rules {
		if err := r.Validate(); err != nil {
			return err
		}
		if twice := named & r.Names; twice != 0 {
			return fmt.Errorf("%s is named in two rules; a call counts under one", twice)
		}
		named |= r.Names
		applied = rule.Apply(applied, r)
	}
	c.engine.lock()
	defer c.engine.unlock()
	c.install(applied)
	return nil
}

// install puts rules, which name no function twice, in place of the client's own.
func (c *Client) install(rules []rule.Rule) {
	e := c.engine
	if slices.Equal(rules, c.ruleValues()) {
		return
	}
	waiting := e.recall(func(t *ticket) bool { return t.client == c })
	for _, g := range c.rules {
		g.advance(&e.clock, e.zone)
	}

	var governing [rule.NumFunctions]*gate
	var named rule.Set
	for _, r := range rules {
		named |= r.Names
	}
	gates := make([]*gate, len(rules))
	for i, r := range rules {
		functions := governed(r.Names, named)
		if gates[i] = c.unchanged(r); gates[i] == nil || slices.Contains(gates[:i], gates[i]) {
			gates[i] = c.successor(r, functions)
		}
		for f := range functions.All() {
			governing[f] = gates[i]
		}
	}
	c.rememberUnruled(&governing, named)
	for i, g := range gates {
		g.rule = rules[i]
	}
	c.rules, c.governing = gates, governing
	e.resubmit(waiting)
}

// governed returns the functions under a rule, given the names in all of the client's rules.
func governed(names, named rule.Set) rule.Set {
	if names == rule.Others {
		return (1<<rule.NumFunctions - 1) &^ named
	}
	return names
}

// unchanged returns the gate of r if r has at most lost members or changed its action.
func (c *Client) unchanged(r rule.Rule) *gate {
	for _, g := range c.rules {
		same := g.rule
		same.Names, same.Delay = r.Names, r.Delay
		if same == r && r.Names&^g.rule.Names == 0 {
			return g
		}
	}
	return nil
}

// successor returns a gate for r that starts with what its functions have spent so far.
func (c *Client) successor(r rule.Rule, functions rule.Set) *gate {
	e, now := c.engine, c.engine.clock.now
	g := &gate{kind: GateRule, meter: meterFor(r)}
	g.advance(&e.clock, e.zone)
	for _, old := range c.rules {
		spent := old.spent(now)
		var joining, movedOut int64 // calls of g's functions that old governs, and that it governed once
		for f := range functions.All() {
			if calls := min(int64(old.byFunction[f]), spent.amount); c.governing[f] == old {
				g.byFunction[f], joining = uint32(calls), joining+calls
			} else {
				movedOut += calls
			}
		}
		if whole := old.rule.Names&^r.Names == 0; whole {
			joining = max(joining, spent.amount-movedOut)
		}
		g.inherit(residue{min(joining, spent.amount), spent.until})
	}
	for f := range functions.All() {
		if old := c.governing[f]; old == nil || old.rule.Names == rule.Others && r.Names != rule.Others {
			g.raise(f, residue{c.unruled[f].at(now), c.unruled[f].until})
			c.unruled[f] = residue{}
		}
	}
	for _, old := range c.rules {
		if old.rule.Names == r.Names {
			g.continues(old, r.Window.Length(), now)
		}
	}
	return g
}

// raise counts what f is known to have spent, as far as g does not count it yet.
func (g *gate) raise(f rule.Function, spent residue) {
	if more := spent.amount - int64(g.byFunction[f]); more > 0 {
		g.inherit(residue{more, spent.until})
		g.byFunction[f] += uint32(more)
	}
}

// continues takes over from the earlier form of the same rule.
func (g *gate) continues(old *gate, window time.Duration, now instant) {
	g.passed, g.refused = old.passed, old.refused
	if !g.fixed && !old.fixed {
		g.bucket.keepCredit(&old.bucket)
	}
	g.longer, g.longerWindow = old.longer, old.longerWindow
	if before := old.rule.Window.Length(); window < before && g.longer.at(now) == 0 {
		g.longer, g.longerWindow = old.spent(now), before
	} else if window >= g.longerWindow {
		g.inherit(residue{max(g.longer.at(now)-g.spent(now).amount, 0), g.longer.until})
		g.longer = residue{}
	}
}

// rememberUnruled notes the spending of functions that an edit leaves with no rule of their own.
func (c *Client) rememberUnruled(governing *[rule.NumFunctions]*gate, named rule.Set) {
	now := c.engine.clock.now
	for f, old := range c.governing {
		if old == nil || named.Has(rule.Function(f)) || old.rule.Names == rule.Others && governing[f] != nil {
			continue
		}
		spent := old.spent(now)
		if calls := min(int64(old.byFunction[f]), spent.amount); calls > c.unruled[f].at(now) {
			c.unruled[f] = residue{calls, spent.until}
		}
	}
}

// moveDailyRules changes the time zone. Daily counts stay, and reset by the new clock.
func (e *Engine) moveDailyRules(zone *time.Location) {
	for _, c := range e.clients {
		for _, g := range c.rules {
			if g.rule.Window.Daily() {
				g.advance(&e.clock, e.zone)
				g.align(e.clock.exchange(), zone)
			}
		}
	}
	e.zone = zone
}
