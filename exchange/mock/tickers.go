package mock

import (
	"time"

	"github.com/shopspring/decimal"
)

type priceTicker struct {
	Symbol string `json:"symbol"`
	Price  string `json:"price"`
	Time   int64  `json:"time,omitempty"`
}

func viewPrice(m *symbol, now time.Time) priceTicker {
	return priceTicker{m.name, m.priceText(m.bid(now.Unix())), m.futuresTime(now)}
}

// futuresTime is the time stamp that only futures tickers carry.
func (m *symbol) futuresTime(now time.Time) int64 {
	if m.futures {
		return now.UnixMilli()
	}
	return 0
}

// bestQuotes is the top of the book. A futures 24-hour ticker has none.
type bestQuotes struct {
	BidPrice string `json:"bidPrice,omitempty"`
	BidQty   string `json:"bidQty,omitempty"`
	AskPrice string `json:"askPrice,omitempty"`
	AskQty   string `json:"askQty,omitempty"`
}

func (m *symbol) bestQuotes(now time.Time) bestQuotes {
	second := now.Unix()
	bid := m.bid(second)
	return bestQuotes{
		m.priceText(bid), m.quantityText(m.levelSize(bid, second)),
		m.priceText(bid + 1), m.quantityText(m.levelSize(bid+1, second)),
	}
}

type bookTicker struct {
	Symbol string `json:"symbol"`
	bestQuotes
	Time int64 `json:"time,omitempty"`
}

func viewBookTicker(m *symbol, now time.Time) bookTicker {
	return bookTicker{m.name, m.bestQuotes(now), m.futuresTime(now)}
}

type dayTicker struct {
	Symbol             string `json:"symbol"`
	PriceChange        string `json:"priceChange"`
	PriceChangePercent string `json:"priceChangePercent"`
	WeightedAvgPrice   string `json:"weightedAvgPrice"`
	PrevClosePrice     string `json:"prevClosePrice,omitempty"`
	LastPrice          string `json:"lastPrice"`
	LastQty            string `json:"lastQty"`
	bestQuotes
	OpenPrice   string `json:"openPrice"`
	HighPrice   string `json:"highPrice"`
	LowPrice    string `json:"lowPrice"`
	Volume      string `json:"volume"`
	QuoteVolume string `json:"quoteVolume"`
	OpenTime    int64  `json:"openTime"`
	CloseTime   int64  `json:"closeTime"`
	FirstID     int64  `json:"firstId"`
	LastID      int64  `json:"lastId"`
	Count       int64  `json:"count"`
}

func viewDayTicker(m *symbol, now time.Time) dayTicker {
	day := m.lastDay(now)
	change, average := day.last-day.open, (day.high+day.low)/2
	t := dayTicker{
		Symbol:             m.name,
		PriceChange:        m.price(change).StringFixed(m.places.price),
		PriceChangePercent: decimal.New(change*100_000/day.open, -3).StringFixed(3),
		WeightedAvgPrice:   m.priceText(average),
		LastPrice:          m.priceText(day.last),
		LastQty:            m.quantityText(m.size(now.Unix())),
		OpenPrice:          m.priceText(day.open),
		HighPrice:          m.priceText(day.high),
		LowPrice:           m.priceText(day.low),
		Volume:             m.quantityText(day.volume),
		QuoteVolume:        m.notional(average, day.volume).String(),
		OpenTime:           now.Add(-24 * time.Hour).UnixMilli(),
		CloseTime:          now.UnixMilli(),
		FirstID:            now.Unix() - day.trades + 1,
		LastID:             now.Unix(),
		Count:              day.trades,
	}
	if !m.futures {
		t.PrevClosePrice, t.bestQuotes = t.OpenPrice, m.bestQuotes(now)
	}
	return t
}

type averagePrice struct {
	Mins      int    `json:"mins"`
	Price     string `json:"price"`
	CloseTime int64  `json:"closeTime"`
}

func averagePriceOf(c *call) reply {
	m := c.symbol()
	if c.err != nil {
		return c.err.reply()
	}
	k := m.candle(c.now.Unix()-300, c.now.Unix())
	return jsonReply(averagePrice{5, m.priceText((k.high + k.low) / 2), c.now.UnixMilli()})
}

const fundingPeriod = 8 * 60 * 60 * 1000 // ms

// fundingRate is the rate of the nth funding period since the epoch.
func (m *symbol) fundingRate(n int64) string {
	return amountText(decimal.New(int64(mix(m.seed, -n)%30_000)-10_000, -8))
}

type premiumIndex struct {
	Symbol               string `json:"symbol"`
	MarkPrice            string `json:"markPrice"`
	IndexPrice           string `json:"indexPrice"`
	EstimatedSettlePrice string `json:"estimatedSettlePrice"`
	LastFundingRate      string `json:"lastFundingRate"`
	InterestRate         string `json:"interestRate"`
	NextFundingTime      int64  `json:"nextFundingTime"`
	Time                 int64  `json:"time"`
}

func viewPremiumIndex(m *symbol, now time.Time) premiumIndex {
	mark, next := m.priceText(m.bid(now.Unix())), now.UnixMilli()/fundingPeriod+1
	return premiumIndex{m.name, mark, mark, mark, m.fundingRate(next), "0.00010000", next * fundingPeriod, now.UnixMilli()}
}

type pastFunding struct {
	Symbol      string `json:"symbol"`
	FundingRate string `json:"fundingRate"`
	FundingTime int64  `json:"fundingTime"`
	MarkPrice   string `json:"markPrice"`
}

func fundingHistory(c *call) reply {
	selected := c.selection()
	first, last := c.periods(fundingPeriod, c.limit(100, 1000))
	if c.err != nil {
		return c.err.reply()
	}
	rows := []pastFunding{}
	for n := first; n <= last; n++ {
		for _, m := range selected {
			at := n * fundingPeriod
			rows = append(rows, pastFunding{m.name, m.fundingRate(n), at, m.priceText(m.bid(at / 1000))})
		}
	}
	return jsonReply(rows)
}
