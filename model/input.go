package model

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/headroom/headroom/ui"
)

// longestInput leaves room for a rule that names every function.
const longestInput = 600

// input is a line of text with the usual editing keys, or a switch between options.
type input struct {
	label, hint string
	text        textinput.Model
	options     []string
	// words returns what the word after the given text may be. It may be nil.
	words func(before string) []string
}

func newInput(label, value string) input {
	text := textinput.New()
	text.CharLimit = longestInput
	text.KeyMap.Paste.Unbind() // the terminal pastes; the clipboard is not ours to read
	text.Cursor.SetMode(cursor.CursorStatic)
	text.Focus()
	text.SetValue(value)
	return input{label: label, text: text}
}

func (in *input) value() string { return in.text.Value() }

func (in *input) set(value string) {
	in.text.SetValue(value)
	in.text.CursorEnd()
}

func (in *input) edit(key tea.KeyMsg) {
	if in.options == nil {
		in.text, _ = in.text.Update(key) // a static cursor needs no commands
		return
	}
	for _, option := range in.options {
		if key.String() == option[:1] {
			in.set(option)
		}
	}
	if slices.Contains(keys("left", "right", " "), key.String()) {
		in.set(in.options[(slices.Index(in.options, in.value())+1)%len(in.options)])
	}
}

// candidates returns the text before the last word, and the words that the last one may become.
// A word that is whole already comes first.
func (in *input) candidates() (before string, found []string) {
	value := in.value()
	if in.words == nil || in.text.Position() < len([]rune(value)) {
		return value, nil
	}
	before = value[:strings.LastIndexAny(value, ", ")+1]
	typed := value[len(before):]
	for _, word := range in.words(before) {
		if strings.EqualFold(word, typed) {
			found = slices.Insert(found, 0, word)
		} else if len(word) > len(typed) && strings.EqualFold(word[:len(typed)], typed) {
			found = append(found, word)
		}
	}
	return before, found
}

// completion returns what the word that has been begun still lacks.
func (in *input) completion() string {
	before, found := in.candidates()
	if typed := len(in.value()) - len(before); typed > 0 && len(found) > 0 && typed < len(found[0]) {
		return found[0][typed:]
	}
	return ""
}

// complete finishes the word that has been begun, and reports whether there was one.
func (in *input) complete() bool {
	if in.completion() == "" {
		return false
	}
	before, found := in.candidates()
	in.set(before + found[0])
	return true
}

func (in *input) drawn() ui.Input {
	return ui.Input{Label: in.label, Value: in.value(), Cursor: in.text.Position(), Completion: in.completion(), Options: in.options, Hint: in.hint}
}
