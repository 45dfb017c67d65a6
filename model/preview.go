package model

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/ui"
)

// preview is the what-if of the edit that is being typed. One replay runs at a time, beside the
// link, and only the answer for the latest edit is shown.
type preview struct {
	wanted *console.Command
	asked  bool
	busy   bool
	answer ui.Message
}

type previewMsg struct {
	about  *console.Command
	answer ui.Message
}

func (m *model) wantPreview(command *console.Command) {
	p := &m.preview
	if command != nil && p.wanted != nil && *command == *p.wanted {
		return
	}
	*p = preview{wanted: command, busy: p.busy}
	if command != nil {
		p.answer.Text = "Replaying recent calls…"
	}
}

func (m *model) askWhatIf() tea.Cmd {
	p := &m.preview
	if p.wanted == nil || p.asked || p.busy {
		return nil
	}
	p.asked, p.busy = true, true
	backend, about := m.backend, p.wanted
	return func() tea.Msg {
		outcome, err := backend.WhatIf(*about)
		if err != nil {
			return previewMsg{about, ui.Message{Tone: ui.Failure, Text: err.Error()}}
		}
		return previewMsg{about, ui.DescribeWhatIf(outcome)}
	}
}

func (m *model) onPreview(msg previewMsg) {
	m.preview.busy = false
	if msg.about == m.preview.wanted {
		m.preview.answer = msg.answer
	}
}
