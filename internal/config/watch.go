package config

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settleTime lets an editor finish a save that it makes in several steps.
	settleTime = 100 * time.Millisecond
	// checkEvery covers what sends no event: network folders, a replaced folder, a moved link.
	checkEvery = 700 * time.Millisecond
)

// Watch calls changed within a second of the file being changed, created or deleted, until ctx
// ends. It also calls it once at the start, for a change made since Open. The call should lead to
// Reload, which does no harm when nothing is new.
func (f *File) Watch(ctx context.Context, changed func()) {
	var events <-chan fsnotify.Event
	var faults <-chan error
	if watcher, err := fsnotify.NewWatcher(); err == nil { // without events the timer still sees every change
		defer watcher.Close()
		_ = watcher.Add(filepath.Dir(linkTarget(f.path))) // editors replace the file, so watch its folder
		events, faults = watcher.Events, watcher.Errors
	}
	reported := look(f.path)
	changed()
	last := reported
	timer := time.NewTimer(checkEvery)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-faults: //nolint:errcheck // the timer sees whatever events miss
			continue
		case event := <-events:
			if filepath.Base(event.Name) != filepath.Base(linkTarget(f.path)) {
				continue
			}
			last = look(f.path)
			timer.Reset(settleTime)
			continue
		case <-timer.C:
		}
		now := look(f.path)
		if !now.equal(last) {
			last = now
			timer.Reset(settleTime)
			continue
		}
		if !now.equal(reported) {
			reported = now
			changed()
		}
		timer.Reset(checkEvery)
	}
}

// sight is what one look at the file found.
type sight struct {
	data  []byte
	fault string
}

func look(path string) sight {
	data, err := ReadFile(path)
	return sight{data, fmt.Sprint(err)}
}

func (s sight) equal(other sight) bool {
	return s.fault == other.fault && bytes.Equal(s.data, other.data)
}
