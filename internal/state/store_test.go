package state

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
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

// counter is an Engine whose whole state is one pool's count.
type counter struct {
	used     atomic.Int64
	restored limiter.State
	onHold   func()
}

func (c *counter) State() limiter.State {
	return limiter.State{Pools: []limiter.PoolState{{Used: int(c.used.Load())}}}
}
func (c *counter) Restore(s limiter.State) { c.restored = s }
func (c *counter) OnHold(f func())         { c.onHold = f }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func keep(t *testing.T, dir string, ads Ads) (*Store, *counter) {
	t.Helper()
	s, err := Open(dir, "live")
	must(t, err)
	engine := &counter{}
	s.Keep(engine, ads)
	return s, engine
}

func savedCount(t *testing.T, dir string) int {
	t.Helper()
	c, err := load(filepath.Join(dir, "live.json"))
	if must(t, err); len(c.Engine.Pools) != 1 {
		t.Fatalf("the file holds %+v", c)
	}
	return c.Engine.Pools[0].Used
}

func dirWith(t *testing.T, text string) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "live.json"), []byte(text), 0o600))
	return dir
}

func sample(t testing.TB) string {
	data, err := os.ReadFile("testdata/state-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1SampleOpens(t *testing.T) {
	var inactive []string
	s, engine := keep(t, dirWith(t, sample(t)), Ads{Set: func(ads []string) { inactive = ads }})
	defer s.Close()
	got := engine.restored
	if got.Holds[0].Kind != limiter.HoldBan || got.Holds[0].Until.Minute() != 10 || got.Pools[0].Used != 4200 ||
		got.Pools[0].Window != time.Minute || got.Quotas[0].Spent[rule.GetRecords] != 127 || !slices.Equal(inactive, []string{"1100042"}) {
		t.Errorf("got %+v and %v", got, inactive)
	}
}

func TestHoldsAreSavedAtOnceCountsWithinASecondAndNothingTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s, engine := keep(t, dir, Ads{})
		for i, trigger := range []func(){engine.onHold, func() { time.Sleep(time.Second); synctest.Wait() }} {
			engine.used.Add(1)
			if trigger(); savedCount(t, dir) != i+1 {
				t.Errorf("step %d was not saved", i)
			}
		}
		must(t, os.Remove(s.path))
		time.Sleep(time.Minute)
		if _, err := os.Stat(s.path); err == nil {
			t.Error("an unchanged state was written again")
		}
		engine.used.Store(7)
		must(t, s.Close())
		engine.used.Store(8)
		if engine.onHold(); savedCount(t, dir) != 7 {
			t.Error("Close must save, and nothing may after it")
		}
	})
}

func TestInactiveAdsOutliveARunThatHasNoAds(t *testing.T) {
	dir := t.TempDir()
	var got []string
	for _, ads := range []Ads{{Get: func() []string { return []string{"2", "1"} }}, {}, {Set: func(ads []string) { got = ads }}} {
		s, _ := keep(t, dir, ads)
		must(t, s.Close())
	}
	if !slices.Equal(got, []string{"1", "2"}) {
		t.Errorf("got %v", got)
	}
}

func TestASecondInstanceIsToldWhoOwnsTheTarget(t *testing.T) {
	dir := t.TempDir()
	first, _ := keep(t, dir, Ads{})
	_, err := Open(dir, "live")
	if _, ok := errors.AsType[*OwnedError](err); !ok || !strings.Contains(err.Error(), fmt.Sprintf("(pid %d, since 2", os.Getpid())) {
		t.Errorf("got %v", err)
	}
	must(t, first.Close())
	for _, target := range []string{"live", "testnet"} {
		s, err := Open(dir, target)
		must(t, err)
		defer s.Close()
	}
	if got := commandName([]string{"/bin/headroom", "serve", "--redis", "redis://:secret@host"}); got != "headroom serve" {
		t.Errorf("the command is noted as %q", got)
	}
}

func TestADamagedFileIsSetAside(t *testing.T) {
	for _, text := range []string{"", "{}", sample(t)[:100], `{"version":1,"engine":7}`} {
		s, engine := keep(t, dirWith(t, text), Ads{})
		must(t, s.Close())
		kept, err := os.ReadFile(s.path + ".damaged")
		if w := s.Warnings(); err != nil || string(kept) != text || len(w) != 1 || !strings.Contains(w[0], "set aside") || engine.restored.Holds != nil {
			t.Errorf("%q: %v, warnings %q", text, err, w)
		}
	}
}

func TestANewerFileIsRefusedAndLeftAlone(t *testing.T) {
	const text = `{"version":2,"engine":7}`
	dir := dirWith(t, text)
	for range 2 { // the first attempt must not keep the lock
		_, err := Open(dir, "live")
		if kept, _ := os.ReadFile(filepath.Join(dir, "live.json")); !errors.Is(err, errNewer) || string(kept) != text {
			t.Errorf("got %v and the file %s", err, kept)
		}
	}
}

func TestADiskThatFailsGivesOneWarningUntilItWorks(t *testing.T) {
	for name, obstacle := range map[string]string{"no lock": "live.json.lock", "no write": "live.json.tmp"} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			blocked := filepath.Join(dir, obstacle)
			if name == "no lock" { // a link into a missing folder stops even root
				if err := os.Symlink(filepath.Join(dir, "missing", "lock"), blocked); err != nil {
					t.Skip("no symbolic links here:", err)
				}
			} else {
				must(t, os.Mkdir(blocked, 0o700))
			}
			s, engine := keep(t, dir, Ads{})
			defer s.Close()
			engine.used.Store(3)
			time.Sleep(time.Minute)
			if w := s.Warnings(); len(w) != 1 || !strings.Contains(w[0], "Limiting goes on") {
				t.Errorf("%s: warnings %q", name, w)
			}
			must(t, os.Remove(blocked))
			time.Sleep(time.Second)
			if synctest.Wait(); len(s.Warnings()) != 0 || savedCount(t, dir) != 3 {
				t.Errorf("%s: still warns: %q", name, s.Warnings())
			}
		})
	}
}

const saveForeverVariable = "HEADROOM_TEST_SAVE_FOREVER"

func TestMain(m *testing.M) {
	if dir := os.Getenv(saveForeverVariable); dir != "" {
		fmt.Fprintln(os.Stderr, saveForever(dir))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// saveForever counts on from the saved count, and writes a byte to standard output after each save.
func saveForever(dir string) error {
	s, err := Open(dir, "live")
	if err != nil {
		return err
	}
	engine := &counter{}
	s.Keep(engine, Ads{Get: func() []string { return nil }})
	for _, pool := range engine.restored.Pools {
		engine.used.Store(int64(pool.Used))
	}
	for err == nil {
		engine.used.Add(1)
		engine.onHold()
		_, err = fmt.Print(".")
	}
	return err
}

func TestAKillDuringSavesLosesNoSavedStateAndFreesTheLock(t *testing.T) {
	dir, saved := t.TempDir(), 0
	for i := range 200 {
		saver := exec.Command(os.Args[0])
		saver.Env, saver.Stderr = append(os.Environ(), saveForeverVariable+"="+dir), os.Stderr
		out, err := saver.StdoutPipe()
		must(t, err)
		must(t, saver.Start())
		_, err = out.Read(make([]byte, 1))
		time.Sleep(time.Duration(i) * 10 * time.Microsecond) // moves the kill through the steps of a save
		_ = saver.Process.Kill()
		_ = saver.Wait()
		must(t, err)
		before := saved
		if saved = savedCount(t, dir); saved <= before {
			t.Fatalf("kill %d: the count went from %d to %d", i, before, saved)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) > 4 {
		t.Errorf("the kills left %v", files)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(sample(f)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := decode(bytes.NewReader(data)); (err == nil) != (c.Version == formatVersion) {
			t.Fatalf("got %+v, %v", c, err)
		}
	})
}
