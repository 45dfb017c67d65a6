// Package config reads the rules file, the environment and the env file, layers their settings,
// and writes edits back into the rules file without disturbing the rest of it.
package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter/rule"
)

const (
	formatVersion = 1

	// DefaultClient is the client of a call that names none.
	DefaultClient = console.DefaultClient
	// MaxClients is how many clients a file may list, and a running instance may know.
	MaxClients = 256
)

// Document is what a rules file says. The zero Document is a file that says nothing.
type Document struct {
	Settings map[string]string        // as ParseSetting returns them; the time zone is one of them
	Clients  []Client                 // in the file's order
	Weights  map[string]int           // by route: "GET /api/v3/trades"
	Cache    map[string]time.Duration // by path: "/api/v3/exchangeInfo"
}

// Client is one bot and its rules.
type Client struct {
	Name  string      `json:"name"`
	Rules []rule.Rule `json:"rules"`
}

// Rules returns the rules of the named client.
func (d Document) Rules(client string) []rule.Rule {
	for _, c := range d.Clients {
		if c.Name == client {
			return c.Rules
		}
	}
	return nil
}

// ClientNames returns each name once, in the order in which they first appear.
func ClientNames(lists ...[]Client) []string {
	var names []string
	seen := map[string]bool{}
	for _, c := range slices.Concat(lists...) {
		if !seen[c.Name] {
			names, seen[c.Name] = append(names, c.Name), true
		}
	}
	return names
}

// Warnings returns what is valid in the document but may surprise its author.
func (d Document) Warnings() []string {
	var warnings []string
	for _, c := range d.Clients {
		for _, r := range c.Rules {
			if warning := r.Warning(); warning != "" {
				warnings = append(warnings, fmt.Sprintf("client %s: %s", c.Name, warning))
			}
		}
	}
	return warnings
}

// Equal reports whether two documents say the same. The order of clients and rules means nothing,
// and nor does a client that has no rules.
func (d Document) Equal(other Document) bool {
	return bytes.Equal(d.canonicalJSON(d.Settings), other.canonicalJSON(other.Settings))
}

// JSON returns the document with the effective settings as indented JSON. Files that mean the
// same give the same bytes.
func (d Document) JSON(effective []Value) []byte {
	settings := make(map[string]string, len(effective))
	for _, v := range effective {
		settings[v.Name] = v.Text
	}
	return d.canonicalJSON(settings)
}

func (d Document) canonicalJSON(settings map[string]string) []byte {
	form := struct {
		Version  int               `json:"version"`
		Timezone string            `json:"timezone"`
		Settings map[string]string `json:"settings,omitempty"`
		Clients  []Client          `json:"clients,omitempty"`
		Weights  map[string]int    `json:"weights,omitempty"`
		Cache    map[string]string `json:"cache,omitempty"`
	}{formatVersion, settings[keyTimezone], maps.Clone(settings), nil, d.Weights, map[string]string{}}
	delete(form.Settings, keyTimezone)
	for _, c := range d.Clients {
		if len(c.Rules) > 0 {
			c.Rules = slices.SortedFunc(slices.Values(c.Rules), func(a, b rule.Rule) int { return cmp.Compare(a.Names, b.Names) })
			form.Clients = append(form.Clients, c)
		}
	}
	slices.SortFunc(form.Clients, func(a, b Client) int { return cmp.Compare(a.Name, b.Name) })
	for path, ttl := range d.Cache {
		form.Cache[path] = rule.Every(ttl).String()
	}
	text, _ := json.MarshalIndent(form, "", "  ") // strings, integers and rules always marshal
	return append(text, '\n')
}

var clientName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

const longestClientName = 64 // in characters

// reservedNames are the first segments of the proxy's own paths.
var reservedNames = []string{"api", "sapi", "fapi", "dapi", "eapi", "papi", "bapi", "futures", "metrics", "healthz"}

// ParseClientName returns the name by which a client is known: the given one in lower case.
// A name is a segment of the proxy's URLs, which is what limits it.
func ParseClientName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if utf8.RuneCountInString(name) > longestClientName || !clientName.MatchString(name) {
		return "", fmt.Errorf("client name %.40q: use up to 64 letters, digits, '-', '_' and '.', starting with a letter or digit, such as grid-1", text)
	}
	if slices.Contains(reservedNames, name) {
		return "", fmt.Errorf("client name %q: the proxy uses /%s itself; write a name such as %s-bot", name, name, name)
	}
	if name == console.Housekeeper { // a rule meant for a bot would starve the clock's sync
		return "", fmt.Errorf("client name %q: Headroom makes its own calls under that name; write one such as grid-1", name)
	}
	return name, nil
}
