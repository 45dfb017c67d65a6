package exchange

import (
	"context"
	"errors"
	"time"

	"github.com/adshao/go-binance/v2/futures"
	"github.com/shopspring/decimal"
)

// Market is a symbol and what its orders must keep to.
type Market struct {
	Symbol, Base, Quote string
	Trading             bool
	TickSize            decimal.Decimal // prices are multiples of this
	StepSize            decimal.Decimal // quantities are multiples of this
	MinQuantity         decimal.Decimal
	MinNotional         decimal.Decimal // the least price × quantity
}

// GetMarkets returns every symbol of a venue.
func (c *Client) GetMarkets(ctx context.Context, venue Venue) ([]Market, error) {
	if err := venue.validate(); err != nil {
		return nil, err
	}
	var r reader
	var markets []Market
	if venue == Futures {
		info, err := c.futures.NewExchangeInfoService().Do(ctx)
		if err != nil {
			return nil, cause(err)
		}
		for _, s := range info.Symbols {
			markets = append(markets, r.market(Futures.symbol(s.Symbol), s.BaseAsset, s.QuoteAsset, s.Status, s.Filters))
		}
	} else {
		info, err := c.spot.NewExchangeInfoService().Do(ctx)
		if err != nil {
			return nil, cause(err)
		}
		for _, s := range info.Symbols {
			markets = append(markets, r.market(s.Symbol, s.BaseAsset, s.QuoteAsset, s.Status, s.Filters))
		}
	}
	if len(markets) == 0 {
		r.fail(errors.New("it holds no symbols"))
	}
	if r.err != nil {
		return nil, r.err
	}
	return markets, nil
}

// market reads the filters itself: go-binance's accessors do not know NOTIONAL.
func (r *reader) market(symbol, base, quote, status string, filters []map[string]any) Market {
	m := Market{Symbol: symbol, Base: base, Quote: quote, Trading: status == "TRADING"}
	for _, filter := range filters {
		field := func(name string) decimal.Decimal {
			text, _ := filter[name].(string)
			return r.optional(text)
		}
		switch filter["filterType"] {
		case "PRICE_FILTER":
			m.TickSize = field("tickSize")
		case "LOT_SIZE":
			m.StepSize, m.MinQuantity = field("stepSize"), field("minQty")
		case "NOTIONAL", "MIN_NOTIONAL":
			m.MinNotional = decimal.Max(m.MinNotional, field("minNotional"), field("notional"))
		}
	}
	return m
}

// Funding is a perpetual contract's current funding rate.
type Funding struct {
	Symbol    string
	Rate      decimal.Decimal // a fraction: 0.0001 is 0.01%
	MarkPrice decimal.Decimal
	Next      time.Time // of the next payment
}

// GetFundings returns the funding of one futures symbol, or of all for "".
func (c *Client) GetFundings(ctx context.Context, symbol string) ([]Funding, error) {
	i, err := contractOrAll("GetFundings", symbol)
	if err != nil {
		return nil, err
	}
	rows, err := ofSymbol(c.futures.NewPremiumIndexService(), i).Do(ctx)
	return convert(rows, err, func(r *reader, p *futures.PremiumIndex) Funding {
		// A contract with a delivery date has no rate.
		return Funding{Futures.symbol(p.Symbol), r.optional(p.LastFundingRate), r.number(p.MarkPrice), millis(p.NextFundingTime)}
	})
}
