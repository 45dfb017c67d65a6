package model

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden frames and the tables of docs/console.md")

func TestManualListsEveryKeyAndCommand(t *testing.T) {
	const path = "../docs/console.md"
	var keyRows, verbRows strings.Builder
	for _, a := range actions {
		where, readOnly := "any view", "works"
		if a.views != nil {
			where = strings.ReplaceAll(strings.Trim(fmt.Sprint(a.views), "[]"), " ", ", ")
		}
		if a.edits {
			readOnly = "off"
		}
		fmt.Fprintf(&keyRows, "| %s | `%s` | %s | %s | %s |\n", a.group, a.label, a.does, where, readOnly)
	}
	for _, v := range verbs {
		fmt.Fprintf(&verbRows, "| `:%s` | %s |\n", v.usage(), v.does)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got := strings.ReplaceAll(string(page), "\r\n", "\n")
	want := got
	for heading, rows := range map[string]string{"Group": keyRows.String(), "Line": verbRows.String()} {
		table := regexp.MustCompile(`(\| ` + heading + ` \|.*\n.*\n)(\|.*\n)*`)
		if !table.MatchString(want) {
			t.Fatalf("%s has no table that begins with %s", path, heading)
		}
		want = table.ReplaceAllString(want, "${1}"+rows)
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got != want {
		t.Errorf("%s is out of step with the console: run go test ./model -update", path)
	}
}
