package redisstore

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/headroom/headroom/limiter"
)

// syncReply is what Redis holds.
type syncReply struct {
	now   time.Time
	beats map[string]time.Time      // by member; zero for one that has left
	holds map[sharedHold]bool       // true if lifted
	spent map[string]map[string]int // weight, by member and pool
}

// sync writes the entries, the holds and a sign of life, and fills in the entries' Others.
func (l *ledger) sync(ctx context.Context, entries []limiter.Entry, holds map[sharedHold]bool, leaving bool) (*syncReply, error) {
	keys, packed := l.pack([]string{l.membersKey, l.groupPrefix + "holds", l.prefix + "accounts:holds", l.groupPrefix + "spent"}, entries)
	fields := [2]map[string]bool{{}, {}} // of the two keys for holds
	for hold, lifted := range holds {
		field, _ := json.Marshal(hold) // of strings and a number
		fields[min(len(hold.Account), 1)][string(field)] = lifted
	}
	holdFields, _ := json.Marshal(fields)
	if !l.loaded.Load() { // so that a charge never needs a second trip
		if err := chargeScript.Load(ctx, l.client).Err(); err != nil {
			return nil, explain(err)
		}
		l.loaded.Store(true)
	}
	flat, err := syncScript.Run(ctx, l.client, keys, l.self, packed, holdFields, leaving, spending(entries)).StringSlice()
	if err != nil {
		l.loaded.Store(false)
		return nil, explain(err)
	}
	return l.readSync(flat, entries)
}

// spending returns this member's weight by pool. It has a key of its own, since the others
// read a pool's key only once they have used that pool.
func spending(entries []limiter.Entry) []byte {
	spent := map[string]int{}
	for _, entry := range entries {
		if entry.Kind == limiter.KindWeight && entry.Account == "" {
			spent[entry.Name] = entry.Mine.Own + entry.Mine.InFlight
		}
	}
	text, _ := json.Marshal(spent) // of strings and numbers
	return text
}

// readSync reads the time, then each key as its length and its fields and values.
func (l *ledger) readSync(flat []string, entries []limiter.Entry) (*syncReply, error) {
	reply := &syncReply{now: milliseconds(flat[0]), beats: map[string]time.Time{}, holds: map[sharedHold]bool{}, spent: map[string]map[string]int{}}
	flat = flat[1:]
	nextKey := func(each func(field, value string) bool) bool {
		length, _ := strconv.Atoi(flat[0])
		pairs := flat[1 : 1+length]
		for flat = flat[1+length:]; len(pairs) > 0; pairs = pairs[2:] {
			if !each(pairs[0], pairs[1]) {
				return false
			}
		}
		return true
	}
	readHold := func(field, value string) bool {
		var hold sharedHold
		err := json.Unmarshal([]byte(field), &hold)
		reply.holds[hold] = value == "lifted"
		return err == nil
	}
	readSpent := func(member, text string) bool {
		var spent map[string]int
		err := json.Unmarshal([]byte(text), &spent)
		reply.spent[member] = spent
		return err == nil
	}
	whole := nextKey(func(member, beat string) bool {
		reply.beats[member] = milliseconds(beat)
		return true
	}) && nextKey(readHold) && nextKey(readHold) && nextKey(readSpent)
	for i := range entries {
		entry := &entries[i]
		whole = whole && nextKey(func(member, record string) bool {
			if len(record) != recordSize {
				return false
			}
			if member != l.self {
				entry.Others = entry.Others.Add(readCount(record))
			}
			return true
		})
	}
	if !whole {
		return nil, errForeign
	}
	return reply, nil
}

func milliseconds(text string) time.Time {
	if ms, _ := strconv.ParseInt(text, 10, 64); ms > 0 {
		return time.UnixMilli(ms)
	}
	return time.Time{}
}
