package app

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/internal/scenario"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

// instance is an App under test.
type instance struct {
	*App
	t *testing.T
}

func demoRules(t *testing.T) string {
	return read(t, "../../rules.yaml")
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// optionsFor describes an instance on the built-in mock. With no scenario it has no traffic.
func optionsFor(t *testing.T, rules, scenarioName string) Options {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	write(t, path, rules)
	o := Options{Quiet: true}
	var err error
	if o.File, err = config.Open(path, config.Env{}, nil); err != nil {
		t.Fatal(err)
	}
	if o.Target, err = NewTarget(console.Mock, nil); err != nil {
		t.Fatal(err)
	}
	if scenarioName != "" {
		if o.Scenario, err = scenario.Open(scenarioName); err != nil {
			t.Fatal(err)
		}
	}
	return o
}

func launch(t *testing.T, o Options) instance {
	t.Helper()
	a, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := a.Close(); err != nil {
			t.Error(err)
		}
	})
	return instance{a, t}
}

func play(t *testing.T, scenarioName string) instance {
	t.Helper()
	return launch(t, optionsFor(t, demoRules(t), scenarioName))
}

func (i instance) report() console.Report {
	r, _ := i.Report(math.MaxUint64)
	return r
}

func (i instance) must(c console.Command) string {
	i.t.Helper()
	said, err := i.Do(c)
	if err != nil {
		i.t.Fatalf("%s: %v", c.Verb, err)
	}
	return said
}

func (i instance) refuses(c console.Command, because string) {
	i.t.Helper()
	if _, err := i.Do(c); err == nil || !strings.Contains(err.Error(), because) {
		i.t.Errorf("%s: got %v, want an error with %q", c.Verb, err, because)
	}
}

func verb(v console.Verb) console.Command { return console.Command{Verb: v} }

func set(name, value string) console.Command {
	return console.Command{Verb: console.SetSetting, Name: name, Value: value}
}

func ruleCommand(line string) console.Command {
	r, err := rule.ParseLine(line)
	if err != nil {
		panic(err)
	}
	return console.Command{Verb: console.SetRule, Rule: r}
}

// wantRules checks the rules that the engine enforces for the default client.
func (i instance) wantRules(want ...string) {
	i.t.Helper()
	var got []string
	for _, r := range i.engine.Client(console.DefaultClient).Rules() {
		got = append(got, r.String())
	}
	if !slices.Equal(got, want) {
		i.t.Errorf("the rules are %q, want %q", got, want)
	}
}

func (i instance) wantSetting(name, value, origin string) {
	i.t.Helper()
	settings := i.report().Settings
	got := settings[slices.IndexFunc(settings, func(s console.Setting) bool { return s.Name == name })]
	if got.Value != value || got.Origin != origin {
		i.t.Errorf("%s is %s (%s), want %s (%s)", name, got.Value, got.Origin, value, origin)
	}
}

// editFile does what a user does in an editor.
func (i instance) editFile(old, new string) {
	i.t.Helper()
	path := i.options.File.Path()
	write(i.t, path, strings.Replace(read(i.t, path), old, new, 1))
	i.FollowFile()
}

// frames returns what a console would show, ten times a second. It needs virtual time.
func (i instance) frames(lasting time.Duration) []console.Report {
	var frames []console.Report
	for range lasting / frameTime {
		time.Sleep(frameTime)
		frames = append(frames, i.report())
	}
	return frames
}

const frameTime = 100 * time.Millisecond

func (i instance) after(d time.Duration) console.Report {
	time.Sleep(d)
	return i.report()
}

func spot(r console.Report) limiter.PoolStatus {
	for _, p := range r.Engine.Pools {
		if p.Name == "spot" {
			return p
		}
	}
	return limiter.PoolStatus{}
}

func client(r console.Report, name string) limiter.ClientStatus {
	for _, c := range r.Engine.Clients {
		if c.Name == name {
			return c
		}
	}
	return limiter.ClientStatus{}
}

func ruleOf(r console.Report, name string, f rule.Function) limiter.RuleStatus {
	for _, status := range client(r, name).Rules {
		if status.Rule.Names.Has(f) {
			return status
		}
	}
	return limiter.RuleStatus{}
}
