package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/ui"
)

// plain takes the control sequences out of text that may hold a file's name or a server's words.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, ansi.Strip(strings.TrimSpace(text)))
}

func warn(cmd *cobra.Command, warnings ...string) {
	for _, w := range warnings {
		cmd.PrintErrln("warning:", plain(w))
	}
}

func addJSONFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// printReport leaves the lists of calls and samples out: they would bury the rest.
func printReport(w io.Writer, report console.Report, asJSON bool) error {
	if asJSON {
		report.Calls, report.History = nil, nil
		return printJSON(w, report)
	}
	_, err := fmt.Fprintln(w, strings.TrimRight(ui.Summary(report), "\n"))
	return err
}
