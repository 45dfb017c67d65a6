package app

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
)

const maxUndo = 200

// editor is the one path by which rules and settings reach the engine, whether from a key, a
// script, the file or a scenario. It is not safe for concurrent use.
type editor struct {
	engine *limiter.Engine
	file   *config.File
	env    config.Env

	now        draft
	undo, redo []change
	overlay    overlay
	values     []config.Value // of now, as the engine has them

	problem  error // with the file
	reloaded time.Time
}

// change is a step of the history: what was done, and the draft on its other side.
type change struct {
	what  string
	draft draft
}

func newEditor(file *config.File, env config.Env) (*editor, error) {
	e := &editor{file: file, env: env}
	now := draftOf(file.Document())
	settings, _, err := e.resolve(now)
	if err != nil {
		return nil, err
	}
	if e.engine, err = limiter.New(settings); err != nil {
		return nil, err
	}
	e.engine.Client(config.DefaultClient)
	return e, e.apply(now)
}

func (e *editor) resolve(d draft) (limiter.Settings, []config.Value, error) {
	layered := config.Document{Settings: map[string]string{}}
	maps.Copy(layered.Settings, d.settings)
	maps.Copy(layered.Settings, e.overlay.settings)
	return config.Resolve(layered, e.env, d.live)
}

// apply makes d the running draft. Rules in a draft have all been validated, so only the
// settings can fail, and they are tried first.
func (e *editor) apply(d draft) error {
	settings, values, err := e.resolve(d)
	if err != nil {
		return err
	}
	if err := e.engine.SetSettings(settings); err != nil {
		return err
	}
	for _, name := range config.ClientNames(d.clients, e.overlay.clients, e.now.clients) {
		client, rules := e.engine.Client(name), d.rulesInForce(name, e.overlay)
		if !slices.Equal(client.Rules(), rules) {
			err = errors.Join(err, client.SetRules(rules))
		}
	}
	e.now, e.values = d, values
	if !e.unsaved() {
		e.now.conflicts = nil
	}
	return err
}

// commit applies d as a step that can be undone.
func (e *editor) commit(what string, d draft) error {
	before := e.now
	if err := e.apply(d); err != nil || d.equal(before) {
		return err
	}
	e.undo, e.redo = append(e.undo[max(0, len(e.undo)+1-maxUndo):], change{what, before}), nil
	return nil
}

// setOverlay swaps one scenario's rules and settings for another's.
func (e *editor) setOverlay(next overlay) error {
	previous := e.overlay
	e.overlay = next
	for _, c := range previous.clients {
		if err := e.engine.Client(c.Name).SetRules(e.now.rulesInForce(c.Name, next)); err != nil {
			return err
		}
	}
	return e.apply(e.now)
}

// edit does a SetRule, SetSetting or UnsetSetting command.
func (e *editor) edit(c console.Command) (string, error) {
	d, what, err := e.drafted(c)
	if err != nil {
		return "", err
	}
	if err := e.commit(what, d); err != nil {
		return "", err
	}
	if c.Verb == console.UnsetSetting {
		name, _ := config.SettingName(c.Name)
		value := e.values[slices.IndexFunc(e.values, func(v config.Value) bool { return v.Name == name })]
		return fmt.Sprintf("%s is %s again (%s).", name, value.Text, e.origin(value)), nil
	}
	if warning := c.Rule.Warning(); warning != "" && c.Verb == console.SetRule {
		return fmt.Sprintf("%s. Note: %s.", what, warning), nil
	}
	return what + ".", nil
}

// drafted returns the draft that a command leads to and a phrase for it, and changes nothing.
func (e *editor) drafted(c console.Command) (draft, string, error) {
	switch c.Verb {
	case console.SetRule:
		return e.withRule(c)
	case console.SetSetting:
		name, text, err := config.ParseSetting(c.Name, c.Value)
		return e.now.withLive(name, text), fmt.Sprintf("%s set to %s", name, text), err
	case console.UnsetSetting:
		name, err := config.SettingName(c.Name)
		saved := e.file.Document().Settings[name]
		if err == nil && e.now.live[name] == "" && e.now.settings[name] == saved {
			err = fmt.Errorf("%s has no live edit to drop", name)
		}
		return e.now.withoutLive(name, saved), name + " unset", err
	}
	return draft{}, "", fmt.Errorf("%.20q edits no rule or setting", c.Verb)
}

func (e *editor) withRule(c console.Command) (draft, string, error) {
	client := config.DefaultClient
	if c.Client != "" {
		var err error
		if client, err = config.ParseClientName(c.Client); err != nil {
			return draft{}, "", err
		}
	}
	if err := c.Rule.Validate(); err != nil {
		return draft{}, "", err
	}
	d := e.now.withRule(client, c.Rule, c.Replaces, e.overlay)
	if len(d.clients) > config.MaxClients {
		return draft{}, "", fmt.Errorf("there are already %d clients, which is the most", config.MaxClients)
	}
	if c.Rule.Names != 0 && c.Rule.Count > 0 {
		return d, fmt.Sprintf("%s: %s", client, c.Rule), nil
	}
	unchanged := slices.Equal(e.now.rulesInForce(client, e.overlay), d.rulesInForce(client, e.overlay))
	switch {
	case c.Rule.Names == 0 && unchanged:
		return e.now, client + " has no rules to clear", nil
	case c.Rule.Names == 0:
		return d, client + ": all rules cleared", nil
	case unchanged:
		return e.now, fmt.Sprintf("%s has no rule for %s to delete", client, c.Rule.Names), nil
	}
	return d, fmt.Sprintf("%s: rule for %s deleted", client, c.Rule.Names), nil
}

// travel takes a step from one end of the history and leaves its reverse on the other.
func (e *editor) travel(from, to *[]change, verb, done string) (string, error) {
	if len(*from) == 0 {
		return "", fmt.Errorf("there is nothing to %s", verb)
	}
	step, before := (*from)[len(*from)-1], e.now
	if err := e.apply(step.draft); err != nil {
		return "", err
	}
	*from, *to = (*from)[:len(*from)-1], append(*to, change{step.what, before})
	return fmt.Sprintf("%s: %s.", done, step.what), nil
}

func (e *editor) origin(v config.Value) string {
	switch {
	case v.Origin != config.FromFile:
		return string(v.Origin)
	case e.overlay.settings[v.Name] != "":
		return originScenario
	case e.now.settings[v.Name] != e.file.Document().Settings[v.Name]: // an undo has gone back past a save
		return string(config.FromLive)
	}
	return string(config.FromFile)
}

const originScenario = "scenario"

func (e *editor) settings() []console.Setting {
	saved := e.file.Document().Settings
	rows := make([]console.Setting, len(e.values))
	for i, v := range e.values {
		rows[i] = console.Setting{
			Name: v.Name, Value: v.Text, Default: v.Default, Meaning: v.Meaning,
			Origin: e.origin(v), Unsaved: e.now.settings[v.Name] != saved[v.Name],
		}
	}
	return rows
}

// overrides lists what is in force only because of the scenario.
func (e *editor) overrides() []string {
	var all []string
	for _, v := range e.values {
		if e.origin(v) == originScenario {
			all = append(all, v.Name+"="+v.Text)
		}
	}
	for _, c := range e.overlay.clients {
		for _, r := range e.now.borrowed(c.Name, e.overlay) {
			all = append(all, fmt.Sprintf("%s %s", r.Names, r.Limit()))
		}
	}
	return all
}
