package state

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// OwnedError says that another running instance holds the state.
type OwnedError struct {
	Path    string    `json:"-"`
	PID     int       `json:"pid"` // 0 if the owner left no note
	Since   time.Time `json:"since"`
	Command string    `json:"command"`
}

func (e *OwnedError) Error() string {
	owner := "another instance"
	if e.PID != 0 {
		owner = fmt.Sprintf("%q (pid %d, since %s)", e.Command, e.PID, e.Since.Local().Format("2006-01-02 15:04:05 MST"))
	}
	return fmt.Sprintf("%s is in use by %s; run `headroom attach` to see it, or give this one its own --state-dir", e.Path, owner)
}

// own takes the lock, which the system frees however the process ends. The note of who holds it
// is a file of its own, because on Windows a locked file cannot be read.
func (s *Store) own() error {
	if s.lock.Locked() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	locked, err := s.lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		owned := &OwnedError{Path: s.path}
		if note, err := os.ReadFile(s.notePath()); err == nil {
			_ = json.Unmarshal(note, owned) // without a note the owner is still reported
		}
		return owned
	}
	note, _ := json.Marshal(OwnedError{PID: os.Getpid(), Since: time.Now(), Command: commandName(os.Args)})
	_ = os.WriteFile(s.notePath(), note, 0o600) // a disk that fails here is reported by the first save
	return nil
}

func (s *Store) notePath() string { return s.path + ".owner" }

var subcommand = regexp.MustCompile(`^[a-z]+$`)

// commandName leaves the flags out: a URL among them may hold a password.
func commandName(args []string) string {
	name := filepath.Base(args[0])
	if len(args) > 1 && subcommand.MatchString(args[1]) {
		name += " " + args[1]
	}
	return name
}
