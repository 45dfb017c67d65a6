package app

import (
	"math"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

// whatIfSpan is how far back calls are replayed, if the engine still holds them.
const whatIfSpan = 5 * time.Minute

// WhatIf implements console.Backend.
func (a *App) WhatIf(c console.Command) (console.WhatIf, error) {
	now, after, err := a.replays(c)
	if err != nil {
		return console.WhatIf{}, err
	}
	var result console.WhatIf
	calls := slices.DeleteFunc(a.engine.Calls(0, math.MaxInt32), func(call limiter.CallRecord) bool {
		return time.Since(call.At) > whatIfSpan
	})
	for _, call := range calls {
		result.Span = max(result.Span, time.Since(call.At))
		now.Add(call)
		after.Add(call)
	}
	result.Now, result.After = now.Finish(), after.Finish()
	return result, nil
}

// replays returns empty replays of the rules as they are and as the command would leave them.
func (a *App) replays(c console.Command) (now, after *limiter.Replay, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edited, _, err := a.editor.drafted(c)
	if err != nil {
		return nil, nil, err
	}
	if now, err = a.editor.replay(a.editor.now); err != nil {
		return nil, nil, err
	}
	after, err = a.editor.replay(edited)
	return now, after, err
}

func (e *editor) replay(d draft) (*limiter.Replay, error) {
	settings, _, err := e.resolve(d)
	if err != nil {
		return nil, err
	}
	rules := map[string][]rule.Rule{}
	for _, name := range config.ClientNames(d.clients, e.overlay.clients) {
		rules[name] = d.rulesInForce(name, e.overlay)
	}
	return limiter.NewReplay(settings, rules)
}
