package calllog

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func sample(t testing.TB) string { return contentOf(t, "testdata/calls-v1.jsonl") }

func readAll(text string) (calls []limiter.CallRecord, missed uint64, err error) {
	missed, err = Read("log", strings.NewReader(text), func(c limiter.CallRecord) { calls = append(calls, c) })
	return calls, missed, err
}

func numbered(seq uint64) limiter.CallRecord {
	return limiter.CallRecord{
		Seq: seq, At: time.Unix(1_800_000_000, int64(seq)*1e7).UTC(), Latency: 20 * time.Millisecond, Client: "grid",
		Function: rule.GetDepth, Route: "GET /api/v3/depth", Weight: 1, Verdict: limiter.VerdictSent, Status: 200,
		Pool: limiter.PoolSpec{PoolID: limiter.PoolID{Name: "spot", Window: time.Minute}, Kind: limiter.KindWeight, Limit: 6000},
	}
}

// ring is an Engine that has finished some calls and remembers the last 5000.
type ring struct{ finished atomic.Uint64 }

func (r *ring) Calls(after uint64, most int) []limiter.CallRecord {
	var calls []limiter.CallRecord
	last := r.finished.Load()
	for seq := max(after, max(last, 5000)-5000) + 1; seq <= last && len(calls) < most; seq++ {
		calls = append(calls, numbered(seq))
	}
	return calls
}

func (r *ring) finish(n uint64) {
	r.finished.Add(n)
	time.Sleep(time.Second)
	synctest.Wait()
}

func TestVersion1SampleOpensHoweverItWasSaved(t *testing.T) {
	clean, missed, err := readAll(sample(t))
	if err != nil || len(clean) != 3 || missed != 40 || clean[2].Function != rule.CreateOrder ||
		clean[2].Wait != 200*time.Millisecond || clean[2].Pool.Limit != 6000 || clean[1].Gate != limiter.GateRule {
		t.Fatalf("got %+v, %d missed, %v", clean, missed, err)
	}
	if got, _, err := readAll("\uFEFF" + strings.ReplaceAll(sample(t), "\n", "\r\n\r\n")); err != nil || !slices.Equal(got, clean) {
		t.Errorf("with BOM and CRLF: %+v, %v", got, err)
	}
}

func TestALogThatIsCutAnywhereOpens(t *testing.T) {
	text := sample(t)
	for end := range len(text) {
		if calls, _, err := readAll(text[:end]); err != nil || len(calls) < strings.Count(text[:end], "\n")-1 {
			t.Fatalf("cut at %d: %d calls, %v", end, len(calls), err)
		}
	}
}

func TestFaultsGiveLineAndCause(t *testing.T) {
	good, _, _ := strings.Cut(sample(t), "\n")
	for line, want := range map[string]string{
		"version: 1":                      "not a recorded call",
		`{"v":1}`:                         "not a recorded call",
		`{"v":2,"at":7}`:                  "version 2",
		good[:50]:                         "cut short",
		strings.Repeat("x", maxLineBytes): "64 KiB",
		strings.Replace(good, "GetTicker", "GetTiker", 1):     "unknown function",
		strings.Replace(good, `"weight":2`, `"weight":-2`, 1): "not a recorded call",
	} {
		_, _, err := readAll(good + "\n" + line + "\n" + good)
		if err == nil || !strings.HasPrefix(err.Error(), "log:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", line, err, want)
		}
	}
}

func TestEveryCallIsWrittenOrSaidToBeMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, engine := filepath.Join(t.TempDir(), "calls.jsonl"), &ring{}
		w, err := Start(path, engine)
		must(t, err)
		engine.finish(2)
		if calls, _, _ := readAll(contentOf(t, path)); !slices.Equal(calls, engine.Calls(0, 9)) || w.Warnings() != nil {
			t.Errorf("got %+v, warnings %q", calls, w.Warnings())
		}
		engine.finish(5007)
		engine.finished.Add(1)
		must(t, w.Close())
		calls, missed, err := readAll(contentOf(t, path))
		if len(calls) != 5003 || missed != 7 || err != nil || !strings.Contains(strings.Join(w.Warnings(), ""), "lacks 7 calls") {
			t.Errorf("%d calls, %d missed, %v, warnings %q", len(calls), missed, err, w.Warnings())
		}
	})
}

func TestALogIsContinuedAfterACrashButAnotherFileIsNot(t *testing.T) {
	path, engine := filepath.Join(t.TempDir(), "calls.jsonl"), &ring{}
	must(t, os.WriteFile(path, []byte(sample(t)[:400]), 0o600))
	engine.finished.Store(2)
	w, err := Start(path, engine)
	must(t, err)
	must(t, w.Close())
	if calls, missed, err := readAll(contentOf(t, path)); len(calls) != 3 || missed != 1 || err != nil {
		t.Errorf("%d calls, %d missed, %v", len(calls), missed, err)
	}
	must(t, os.WriteFile(path, []byte("version: 1\n"), 0o600))
	if _, err := Start(path, engine); err == nil || contentOf(t, path) != "version: 1\n" {
		t.Errorf("got %v", err)
	}
}

// smallDisk takes bytes while it has room.
type smallDisk struct {
	bytes.Buffer
	room atomic.Int64
}

func (d *smallDisk) Write(p []byte) (int, error) {
	n, _ := d.Buffer.Write(p[:min(len(p), int(d.room.Load())-d.Len())])
	if n < len(p) {
		return n, errors.New("no space left on device")
	}
	return n, nil
}

func (*smallDisk) Close() error { return nil }

func TestAFullDiskWarnsAndLeavesALogThatOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, engine := &smallDisk{}, &ring{}
		w := &Writer{file: disk, engine: engine}
		w.follow()
		for _, room := range []int64{400, 400, 410} {
			disk.room.Store(room)
			if engine.finish(5); !strings.Contains(strings.Join(w.Warnings(), ""), "no space left") {
				t.Errorf("warnings %q", w.Warnings())
			}
		}
		disk.room.Store(1 << 20)
		engine.finish(5)
		must(t, w.Close())
		if calls, missed, err := readAll(disk.String()); len(calls) != 6 || missed != 14 || err != nil {
			t.Errorf("%d calls, %d missed, %v in\n%s", len(calls), missed, err, disk)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := readAll(text); err != nil && !strings.HasPrefix(err.Error(), "log:") {
			t.Fatalf("%v does not name the log", err)
		}
	})
}
