package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/internal/app"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/connect"
	"github.com/headroom/headroom/internal/proxy"
	"github.com/headroom/headroom/internal/scenario"
	"github.com/headroom/headroom/limiter/rule"
)

func initCommand(build Build) *cobra.Command {
	cmd := &cobra.Command{
		Use:       "init [" + strings.Join(config.Starters(), "|") + "]",
		Short:     "Write a commented rules file to start from; never overwrites",
		Args:      arguments(0, 1),
		ValidArgs: config.Starters(),
	}
	path := cmd.Flags().String("rules", config.FileName, "`FILE` to write")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := config.Init(*path, append(args, "demo")[0], build.Rules); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Edit it, then validate it with `headroom check`.\n", plain(*path))
		return err
	}
	return cmd
}

func connectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "connect " + strings.Join(connect.Libraries(), "|"),
		Short:     "Print the configuration that puts a bot behind the proxy",
		Args:      arguments(1, 1),
		ValidArgs: connect.Libraries(),
	}
	address := cmd.Flags().String("listen", proxy.DefaultAddress, "`ADDR` on which the proxy listens")
	client := cmd.Flags().String("client", "", "`NAME` of the bot, for its own rules and gauges")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		snippet, err := connect.For(args[0], *address, *client)
		if err != nil {
			return err
		}
		cmd.PrintErrln(snippet.Advice)
		_, err = io.WriteString(cmd.OutOrStdout(), snippet.Text)
		return err
	}
	return cmd
}

func checkCommand(build Build) *cobra.Command {
	var files fileFlags
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Validate the rules and settings, and print those in force",
		Args:  arguments(0, 1),
	}
	files.add(cmd)
	script := cmd.Flags().String("scenario", "", "also validate the scenario in `FILE`")
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && files.rules != "" {
			return fmt.Errorf("two rules files are named, %s and %s; give one", args[0], files.rules)
		}
		files.rules = append(args, files.rules)[0]
		file, env, err := files.open(build)
		if err != nil {
			return err
		}
		doc := file.Document()
		_, values, err := config.Resolve(doc, env, nil)
		if err != nil {
			return err
		}
		if _, _, err := app.Keys(env); err != nil {
			return err
		}
		if *script != "" {
			s, err := scenario.Open(*script)
			if err != nil {
				return err
			}
			cmd.PrintErrf("Scenario %s is valid.\n", s.Name)
		}
		warn(cmd, slices.Concat(env.Warnings(), doc.Warnings())...)
		if *asJSON {
			_, err = cmd.OutOrStdout().Write(doc.JSON(values))
			return err
		}
		source := plain(file.Path()) + " is valid."
		if file.BuiltIn() {
			source = "No rules file was found, so the built-in rules apply."
		}
		fmt.Fprintln(cmd.OutOrStdout(), source)
		return printDocument(cmd.OutOrStdout(), doc, values)
	}
	return cmd
}

func printDocument(w io.Writer, doc config.Document, values []config.Value) error {
	table := newTable(w)
	section := func(heading string, rows []string) {
		if len(rows) > 0 {
			fmt.Fprintf(table, "\n%s\n%s\n", heading, strings.Join(rows, "\n"))
		}
	}
	var rules, settings, weights, cache []string
	for _, c := range doc.Clients {
		for _, r := range c.Rules {
			action := "fail"
			if r.Delay {
				action = "delay"
			}
			rules = append(rules, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s", c.Name, r.Mode, r.Names, r.CountText(), r.Window, action))
		}
	}
	for _, v := range values {
		settings = append(settings, fmt.Sprintf("%s\t%s\t%s", v.Name, v.Text, v.Origin))
	}
	for _, route := range slices.Sorted(maps.Keys(doc.Weights)) {
		weights = append(weights, fmt.Sprintf("%s\t%d", route, doc.Weights[route]))
	}
	for _, path := range slices.Sorted(maps.Keys(doc.Cache)) {
		cache = append(cache, fmt.Sprintf("%s\t%s", path, rule.Every(doc.Cache[path])))
	}
	section("CLIENT\tMODE\tNAME\tCOUNT\tWINDOW\tWHEN FULL", rules)
	section("SETTING\tVALUE\tFROM", settings)
	section("ROUTE\tWEIGHT", weights)
	section("CACHED PATH\tFOR", cache)
	return table.Flush()
}
