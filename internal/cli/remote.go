package cli

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/internal/control"
	"github.com/headroom/headroom/limiter/rule"
)

func (f *placeFlags) dial() (*control.Client, error) {
	kind, err := f.kind()
	if err != nil {
		return nil, err
	}
	folder, err := f.folder()
	if err != nil {
		return nil, err
	}
	return control.Dial(folder, kind)
}

const whichInstance = "\n\nIt finds the instance that owns --state-dir. If several do, name the target of the one you mean."

func attachCommand() *cobra.Command {
	var place placeFlags
	var looks screenFlags
	const short = "Open the console on a running instance; quitting leaves it running"
	cmd := &cobra.Command{Use: "attach", Short: short, Long: short + "." + whichInstance}
	place.add(cmd)
	looks.add(cmd)
	readOnly := cmd.Flags().Bool("readonly", false, "look, but change nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := looks.check("`headroom status` prints one snapshot"); err != nil {
			return err
		}
		backend, err := place.dial()
		if err != nil {
			return err
		}
		return looks.show(cmd, backend, *readOnly)
	}
	return cmd
}

func statusCommand() *cobra.Command {
	var place placeFlags
	const short = "Print one snapshot of a running instance"
	cmd := &cobra.Command{Use: "status", Short: short, Long: short + "." + whichInstance}
	place.add(cmd)
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		backend, err := place.dial()
		if err != nil {
			return err
		}
		report, err := backend.Report(0) // the latest calls tell what is refusing just now
		if err != nil {
			return err
		}
		return printReport(cmd.OutOrStdout(), report, *asJSON)
	}
	return cmd
}

func ruleCommand() *cobra.Command {
	var place placeFlags
	const short = "Set or delete a rule of a running instance"
	cmd := &cobra.Command{
		Use:   "rule rate|quota NAME COUNT WINDOW [delay]",
		Short: short,
		Long:  short + ". The edit lasts for the run unless it is saved." + whichInstance,
		Example: `  headroom rule rate GetTicker 5 1s delay
  headroom rule --client grid quota '*' 600 1m
  headroom rule rate GetTicker 0        # delete
  headroom rule --client grid rate ''   # clear all of grid's rules`,
		Args:              arguments(1, math.MaxInt),
		ValidArgsFunction: completeRule,
	}
	client := cmd.Flags().String("client", console.DefaultClient, "`NAME` of the client")
	save := cmd.Flags().Bool("save", false, "then write all unsaved edits to the rules file")
	place.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		edit, err := parseRuleArguments(args)
		if err != nil {
			return err
		}
		backend, err := place.dial()
		if err != nil {
			return err
		}
		commands := []console.Command{{Verb: console.SetRule, Client: *client, Rule: edit}}
		if *save {
			commands = append(commands, console.Command{Verb: console.Save})
		}
		for _, c := range commands {
			said, err := backend.Do(c)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), plain(said))
		}
		return nil
	}
	return cmd
}

func parseRuleArguments(args []string) (rule.Rule, error) {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; strings.TrimSpace(arg) == "" {
			words[i] = `""`
		}
	}
	// An unset shell variable in place of the name must not clear every rule.
	if len(args) > 2 && words[1] == `""` {
		return rule.Rule{}, fmt.Errorf("the name is empty; to clear all of a client's rules, write only: %s ''", args[0])
	}
	edit, err := rule.ParseLine(strings.Join(words, " "))
	if err != nil && len(args) > 1 {
		if _, notAFile := os.Lstat(args[1]); notAFile == nil {
			err = fmt.Errorf("name: %.40q is a file, so the shell has probably expanded a *; quote it: '*'", args[1])
		}
	}
	return edit, err
}

func completeRule(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	byPosition := [][]string{{"rate", "quota"}, rule.Names(), nil, {"1s", "1m", "1h", "1d"}, {"delay"}, nil}
	return byPosition[min(len(args), len(byPosition)-1)], cobra.ShellCompDirectiveNoFileComp
}
