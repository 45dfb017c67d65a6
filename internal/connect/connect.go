// Package connect writes the configuration that points a Binance library at the proxy.
package connect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/config"
)

// Snippet is one library's configuration.
type Snippet struct {
	// Text works as pasted. It belongs on standard output, alone, so that it can be saved as a file.
	Text string
	// Advice says where Text goes. It belongs on standard error.
	Advice string
}

// libraries write their snippet for a base URL, which has the client's name and no final slash.
var libraries = []struct {
	name  string
	write func(base string) Snippet
}{
	{"ccxt", ccxt},
	{"freqtrade", freqtrade},
	{"python-binance", pythonBinance},
	{"go-binance", goBinance},
}

// Libraries returns the names that For knows.
func Libraries() []string {
	var names []string
	for _, library := range libraries {
		names = append(names, library.name)
	}
	return names
}

// For returns a library's configuration for the proxy that listens on address (HOST:PORT). An empty
// client is the default one.
func For(library, address, client string) (Snippet, error) {
	base, err := baseURL(address, client)
	if err != nil {
		return Snippet{}, err
	}
	for _, known := range libraries {
		if strings.EqualFold(known.name, strings.TrimSpace(library)) {
			return known.write(base), nil
		}
	}
	return Snippet{}, fmt.Errorf("unknown library %.40q: choose from %s; give any other the base URL %s",
		library, strings.Join(Libraries(), ", "), base)
}

// plainHost admits nothing that would need quoting in the languages that a snippet is written in.
var plainHost = regexp.MustCompile(`^[\w.:-]*$`)

func baseURL(address, client string) (string, error) {
	host, port, err := net.SplitHostPort(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(address), "http://"), "/"))
	if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 || !plainHost.MatchString(host) {
		return "", fmt.Errorf("address %.60q: write the proxy's host and port, such as 127.0.0.1:8787", address)
	}
	if ip, err := netip.ParseAddr(host); err == nil && ip.IsUnspecified() {
		host = ""
	}
	base := "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
	if client == "" {
		return base, nil
	}
	name, err := config.ParseClientName(client)
	return base + "/" + name, err
}

// ccxtPaths has every key of ccxt's urls.api. One that is left out would go straight to Binance.
var ccxtPaths = map[string]string{
	"public": "/api/v3", "private": "/api/v3", "v1": "/api/v1",
	"sapi": "/sapi/v1", "sapiV2": "/sapi/v2", "sapiV3": "/sapi/v3", "sapiV4": "/sapi/v4",
	"fapiPublic": "/fapi/v1", "fapiPublicV2": "/fapi/v2", "fapiPublicV3": "/fapi/v3",
	"fapiPrivate": "/fapi/v1", "fapiPrivateV2": "/fapi/v2", "fapiPrivateV3": "/fapi/v3",
	"dapiPublic": "/dapi/v1", "dapiPrivate": "/dapi/v1", "dapiPrivateV2": "/dapi/v2",
	"fapiData": "/futures/data", "dapiData": "/dapi/futures/data",
	"eapiPublic": "/eapi/v1", "eapiPrivate": "/eapi/v1",
	"papi": "/papi/v1", "papiV2": "/papi/v2",
}

type ccxtOptions struct {
	// EnableRateLimit is off because ccxt's own queue would keep a cancel behind reads.
	EnableRateLimit bool `json:"enableRateLimit"`
	URLs            struct {
		API map[string]string `json:"api"`
	} `json:"urls"`
}

func newCCXTOptions(base string) (options ccxtOptions) {
	options.URLs.API = map[string]string{}
	for key, path := range ccxtPaths {
		options.URLs.API[key] = base + path
	}
	return options
}

func indented[T any](value T) string {
	text, _ := json.MarshalIndent(value, "", "  ") // strings, maps and booleans always encode
	return string(text) + "\n"
}

func ccxt(base string) Snippet {
	return Snippet{indented(newCCXTOptions(base)), `Save this as headroom.json and give it to the constructor, with your keys:
  JavaScript  new ccxt.binance({...require("./headroom.json"), apiKey, secret})
  Python      ccxt.binance({**json.load(open("headroom.json")), "apiKey": key, "secret": secret})
ccxt picks some error classes by Binance's host name. To keep them, add ("spot" for a Spot bot):
  JavaScript  Object.assign(exchange.exceptions.exact, exchange.exceptions.linear.exact)
  Python      exchange.exceptions["exact"].update(exchange.exceptions["linear"]["exact"])
`}
}

func freqtrade(base string) Snippet {
	// Many configurations turn ccxt's queue on in ccxt_async_config, which overrides ccxt_config.
	type queue struct {
		EnableRateLimit bool `json:"enableRateLimit"`
	}
	var file struct {
		Exchange struct {
			Config ccxtOptions `json:"ccxt_config"`
			Async  queue       `json:"ccxt_async_config"`
		} `json:"exchange"`
	}
	file.Exchange.Config = newCCXTOptions(base)
	return Snippet{indented(file), `Save this as headroom.json and name it after your own configuration:
  freqtrade trade --config config.json --config headroom.json
`}
}

// pythonBinance sets the URLs on the base class. An instance would be too late, as its constructor
// sends a ping, and a subclass would miss the clients that the websocket managers make themselves.
func pythonBinance(base string) Snippet {
	return Snippet{fmt.Sprintf(`from binance.client import BaseClient

BaseClient.API_URL = "%[1]s/api"
BaseClient.MARGIN_API_URL = "%[1]s/sapi"
BaseClient.FUTURES_URL = "%[1]s/fapi"
BaseClient.FUTURES_DATA_URL = "%[1]s/futures/data"
BaseClient.FUTURES_COIN_URL = "%[1]s/dapi"
BaseClient.FUTURES_COIN_DATA_URL = "%[1]s/dapi/futures/data"
BaseClient.OPTIONS_URL = "%[1]s/eapi"
BaseClient.PAPI_URL = "%[1]s/papi"
`, base), `Paste this above the line that makes your Client or AsyncClient.
Leave testnet and demo off: they go around the proxy.
`}
}

func goBinance(base string) Snippet {
	return Snippet{fmt.Sprintf(`spot := binance.NewClient(apiKey, secretKey)
spot.BaseURL = %[1]q

usdm := binance.NewFuturesClient(apiKey, secretKey)
usdm.BaseURL = %[1]q

coinm := binance.NewDeliveryClient(apiKey, secretKey)
coinm.BaseURL = %[1]q
`, base), "Paste the clients that you use where you make them now.\n"}
}
