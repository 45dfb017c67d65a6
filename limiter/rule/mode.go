package rule

import (
	"fmt"
	"strings"
)

// Mode is the way a rule counts.
type Mode uint8

const (
	// Rate is a token bucket that starts full and refills evenly.
	Rate Mode = iota
	// Quota is a count in a fixed window.
	Quota
)

// ParseMode reads "rate" or "quota" in any letter case.
func ParseMode(text string) (Mode, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "rate":
		return Rate, nil
	case "quota":
		return Quota, nil
	case "":
		return 0, fieldError(FieldMode, "missing; write rate or quota")
	}
	return 0, fieldError(FieldMode, "%.40q is not a mode; write rate or quota", text)
}

func (m Mode) String() string {
	switch m {
	case Rate:
		return "rate"
	case Quota:
		return "quota"
	}
	return fmt.Sprintf("Mode(%d)", uint8(m))
}

// MarshalText writes "rate" or "quota".
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what ParseMode reads.
func (m *Mode) UnmarshalText(text []byte) error { return unmarshal(m, text, ParseMode) }
