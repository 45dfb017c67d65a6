// Headroom is a terminal console with an engine that keeps Binance bots from being rate-limited
// and banned. Run it with no arguments for a guided tour on a built-in mock exchange.
package main

import (
	_ "embed"
	"os"

	"github.com/headroom/headroom/internal/cli"
)

//go:embed rules.yaml
var builtInRules []byte

// version is set for a release with -ldflags "-X main.version=v1.2.3".
var version string

func main() { os.Exit(cli.Main(cli.Build{Version: version, Rules: builtInRules})) }
