package exchange

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Venue is a kind of market, with its own symbols, funds and limits.
type Venue string

// The venues.
const (
	Spot    Venue = "spot"
	Futures Venue = "futures" // USD-M
)

func (v Venue) validate() error {
	if v != Spot && v != Futures {
		return fmt.Errorf("unknown venue %.40q; use exchange.Spot or exchange.Futures", v)
	}
	return nil
}

// symbol gives one of Binance's names as results show it, which every function accepts.
func (v Venue) symbol(name string) string {
	if v == Futures {
		return name + ".swap"
	}
	return name
}

// An instrument is a symbol as Binance names it, and its venue.
type instrument struct {
	name  string
	venue Venue
}

func (i instrument) String() string { return i.venue.symbol(i.name) }

// The groups are the base, the quote, a delivery date and the futures suffix. Not every name is ASCII.
var symbolPattern = regexp.MustCompile(`^([\pL\pN]+)(?:_(\pL[\pL\pN]*))?(_\d{6})?(\.SWAP)?$`)

func parseSymbol(symbol string) (instrument, error) {
	parts := symbolPattern.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(symbol)))
	if parts == nil {
		return instrument{}, fmt.Errorf("bad symbol %.40q; write BTC_USDT or BTCUSDT for Spot, BTC_USDT.swap for USD-M futures", symbol)
	}
	i := instrument{name: parts[1] + parts[2] + parts[3], venue: Spot}
	if parts[4] != "" {
		i.venue = Futures
	}
	return i, nil
}

// parseContract is parseSymbol for a function that only futures have.
func parseContract(function, symbol string) (instrument, error) {
	i, err := parseSymbol(symbol)
	if err == nil && i.venue != Futures {
		err = fmt.Errorf("%w: Spot has no %s; write %s", errors.ErrUnsupported, function, Futures.symbol(i.name))
	}
	return i, err
}

// contractOrAll is parseContract, where "" stands for every contract.
func contractOrAll(function, symbol string) (instrument, error) {
	if symbol == "" {
		return instrument{venue: Futures}, nil
	}
	return parseContract(function, symbol)
}
