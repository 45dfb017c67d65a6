package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/limiter/rule"
)

// Conflict is a rule or setting that was changed one way at run time and another way in the file.
// The running value stays in force, and the file keeps its own until the next save.
type Conflict struct {
	Subject string // a setting's name, or a client and its functions
	Running string
	File    string
}

func (c Conflict) String() string {
	return fmt.Sprintf("%s: the file now says %s, but the unsaved edit (%s) stays in force", c.Subject, c.File, c.Running)
}

// merge returns what the file now says, with the edits that were made at run time since base.
func merge(base, running, disk Document) (Document, []Conflict) {
	var conflicts []Conflict
	merged := disk
	merged.Settings, merged.Clients = map[string]string{}, nil
	for _, name := range settingNames() {
		was, ours, theirs := base.Settings[name], running.Settings[name], disk.Settings[name]
		if ours == was {
			ours = theirs
		} else if theirs != was && theirs != ours {
			conflicts = append(conflicts, Conflict{name, cmp.Or(ours, "not set"), cmp.Or(theirs, "nothing")})
		}
		if ours != "" {
			merged.Settings[name] = ours
		}
	}
	for _, name := range ClientNames(disk.Clients, running.Clients) {
		rules, clashes := mergeRules(name, base.Rules(name), running.Rules(name), disk.Rules(name))
		conflicts = append(conflicts, clashes...)
		if len(rules) > 0 || slices.ContainsFunc(disk.Clients, func(c Client) bool { return c.Name == name }) {
			merged.Clients = append(merged.Clients, Client{name, rules})
		}
	}
	return merged, conflicts
}

func mergeRules(client string, base, running, disk []rule.Rule) ([]rule.Rule, []Conflict) {
	if slices.Equal(base, disk) {
		return running, nil
	}
	ours, theirs := changedNames(base, running), changedNames(base, disk)
	merged := disk
	for _, r := range running {
		if r.Names&ours != 0 {
			merged = rule.Apply(merged, r)
		}
	}
	if deleted := ours &^ NamesIn(running); deleted != 0 {
		merged = rule.Apply(merged, rule.Rule{Names: deleted})
	}
	lost := theirs & changedNames(disk, merged)
	if lost == 0 {
		return merged, nil
	}
	return merged, []Conflict{{"client " + client, describe(merged, lost), describe(disk, lost)}}
}

// NamesIn returns every name that the rules have.
func NamesIn(rules []rule.Rule) rule.Set {
	var names rule.Set
	for _, r := range rules {
		names |= r.Names
	}
	return names
}

// changedNames returns the names in every rule that only one of the two lists holds.
func changedNames(a, b []rule.Rule) rule.Set {
	var names rule.Set
	for _, r := range slices.Concat(a, b) {
		if !slices.Contains(a, r) || !slices.Contains(b, r) {
			names |= r.Names
		}
	}
	return names
}

func describe(rules []rule.Rule, names rule.Set) string {
	var lines []string
	for _, r := range rules {
		if r.Names&names != 0 {
			lines = append(lines, r.String())
		}
	}
	return cmp.Or(strings.Join(lines, "; "), "no rule")
}
