package app

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/console"
)

// follow takes in what an editor has done to the file, and keeps the unsaved edits on top.
// It reports whether the file now says something else.
func (e *editor) follow() (changed bool, err error) {
	before := e.file.Document()
	merged, conflicts, err := e.file.Reload(e.now.document())
	if e.problem = err; err != nil || before.Equal(e.file.Document()) {
		return false, err
	}
	next := draftOf(merged)
	next.taken, next.live = e.now.taken, maps.Clone(e.now.live)
	maps.DeleteFunc(next.live, func(name, text string) bool { return merged.Settings[name] != text })
	next.conflicts = conflicts
	for _, earlier := range e.now.conflicts {
		if !slices.ContainsFunc(conflicts, func(c config.Conflict) bool { return c.Subject == earlier.Subject }) {
			next.conflicts = append(next.conflicts, earlier)
		}
	}
	e.reloaded = time.Now()
	return true, e.commit("the change made in "+e.file.Path(), next)
}

// reload drops the unsaved edits and runs the file as it is.
func (e *editor) reload() (string, error) {
	if _, err := e.follow(); err != nil {
		return "", err
	}
	if err := e.commit("the reload of "+e.file.Path(), draftOf(e.file.Document())); err != nil {
		return "", err
	}
	if e.file.BuiltIn() {
		return "Running the built-in rules as they are.", nil
	}
	return fmt.Sprintf("Running %s as it is.", e.file.Path()), nil
}

func (e *editor) save(force bool) (string, error) {
	_, _ = e.follow() // Save knows which faults of the file it may write over
	if len(e.now.conflicts) > 0 && !force {
		return "", fmt.Errorf("not saved: %s. Save by force to keep the edit, or reload to take the file", e.now.conflicts[0])
	}
	if err := e.file.Save(e.now.document()); err != nil {
		return "", err
	}
	e.problem = nil
	// A saved setting now comes from the file, unless that would let another layer beat it.
	saved, note := e.now, ""
	for _, name := range slices.Sorted(maps.Keys(e.now.live)) {
		if e.env.Get(name) != "" {
			note = fmt.Sprintf(" At the next start the environment's %s beats it again.", name)
		} else if e.overlay.settings[name] == "" {
			saved.live = with(saved.live, name, "")
		}
	}
	return fmt.Sprintf("Saved %s.%s", e.file.Path(), note), e.apply(saved)
}

// unsaved compares by hand, as it runs for every frame and the file may hold thousands of rules.
func (e *editor) unsaved() bool {
	_, differ := e.unsavedRules()
	return differ || !maps.Equal(e.now.settings, e.file.Document().Settings)
}

// unsavedRules returns the names of the running rules that the file lacks, by client, and whether
// the rules differ at all, which a deletion also makes them.
func (e *editor) unsavedRules() (names map[string][]string, differ bool) {
	saved := e.file.Document()
	names = map[string][]string{}
	surplus := 0
	for _, c := range saved.Clients {
		surplus += len(c.Rules)
	}
	for _, c := range e.now.clients {
		inFile := saved.Rules(c.Name)
		surplus -= len(c.Rules)
		for _, r := range c.Rules {
			if !slices.Contains(inFile, r) {
				names[c.Name] = append(names[c.Name], r.Names.String())
			}
		}
	}
	return names, len(names) > 0 || surplus != 0
}

func (e *editor) fileReport() console.File {
	report := console.File{
		Path: e.file.Path(), Embedded: e.file.BuiltIn(), Unsaved: e.unsaved(), Reloaded: e.reloaded,
		CanUndo: len(e.undo) > 0, CanRedo: len(e.redo) > 0,
	}
	if report.Unsaved {
		report.UnsavedRules, _ = e.unsavedRules()
	}
	if e.problem != nil {
		report.Problem = e.problem.Error()
	}
	for _, c := range e.now.conflicts {
		report.Conflicts = append(report.Conflicts, c.String())
	}
	return report
}
