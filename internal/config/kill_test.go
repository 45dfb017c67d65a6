package config

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

const saveForeverVariable = "HEADROOM_TEST_SAVE_FOREVER"

func TestMain(m *testing.M) {
	if path := os.Getenv(saveForeverVariable); path != "" {
		fmt.Fprintln(os.Stderr, saveForever(path))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// saveForever writes a byte to standard output after each save.
func saveForever(path string) error {
	f, err := Open(path, Env{}, nil)
	for i := 0; err == nil; i++ {
		doc := f.Document()
		doc.Settings = map[string]string{"RETRY_BUDGET": fmt.Sprint(i % 10)}
		if err = f.Save(doc); err == nil {
			_, err = fmt.Print(".")
		}
	}
	return err
}

func TestAKillDuringSavesLeavesAWholeFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("saving is not atomic on Windows")
	}
	f := openText(t, twoRules)
	t.Setenv("TMPDIR", t.TempDir()) // for the temporary files that a kill leaves behind
	for i := range 200 {
		saver := exec.Command(os.Args[0])
		saver.Env, saver.Stderr = append(os.Environ(), saveForeverVariable+"="+f.Path()), os.Stderr
		out, err := saver.StdoutPipe()
		must(t, err)
		must(t, saver.Start())
		_, err = out.Read(make([]byte, 1))
		time.Sleep(time.Duration(i) * 10 * time.Microsecond) // moves the kill through the steps of a save
		_ = saver.Process.Kill()
		_ = saver.Wait()
		must(t, err)
		if got := contentOf(t, f.Path()); len(got) != len(twoRules) || !strings.HasSuffix(twoRules, got[strings.Index(got, "}"):]) {
			t.Fatalf("kill %d left\n%s", i, got)
		}
	}
}
