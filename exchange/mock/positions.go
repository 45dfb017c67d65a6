package mock

import (
	"net/http"
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

const (
	defaultLeverage = 20
	maxLeverage     = 125
)

// A position is one-way and on cross margin, and is never liquidated.
type position struct {
	steps    int64 // negative when short
	entry    decimal.Decimal
	leverage int64
	updated  int64 // ms
}

func (a *account) position(m *symbol) *position {
	if a.positions[m] == nil {
		a.positions[m] = &position{leverage: defaultLeverage}
	}
	return a.positions[m]
}

// closable is how much of the position an order on that side could close.
func (p *position) closable(buy bool) int64 {
	if buy {
		return max(-p.steps, 0)
	}
	return max(p.steps, 0)
}

// tradeFutures books a fill: it closes what it can, and opens with the rest.
func (a *account) tradeFutures(o *order) {
	m, p := o.symbol, a.position(o.symbol)
	price, sign := m.price(o.filledAt), int64(1)
	if !o.buys() {
		sign = -1
	}
	closed := min(o.quantity, p.closable(o.buys()))
	a.wallet = a.wallet.Add(p.entry.Sub(price).Mul(m.quantity(sign * closed)))
	p.steps, p.updated = p.steps+sign*closed, o.updated
	if opened := o.quantity - closed; opened > 0 && !o.reduceOnly {
		cost := p.entry.Mul(m.quantity(p.steps)).Add(price.Mul(m.quantity(sign * opened)))
		p.steps += sign * opened
		p.entry = cost.DivRound(m.quantity(p.steps), spotPlaces)
	}
	if p.steps == 0 {
		p.entry = decimal.Zero
	}
}

func (p *position) profit(m *symbol, now time.Time) decimal.Decimal {
	return m.price(m.bid(now.Unix())).Sub(p.entry).Mul(m.quantity(p.steps))
}

func (p *position) margin(notional decimal.Decimal) decimal.Decimal {
	return notional.Abs().DivRound(decimal.NewFromInt(p.leverage), spotPlaces)
}

// margins is what the futures wallet has tied up, and its unrealised profit.
type margins struct{ positions, orders, profit decimal.Decimal }

func (a *account) margins(now time.Time) margins {
	var sum margins
	for m, p := range a.positions {
		sum.positions = sum.positions.Add(p.margin(m.notional(m.bid(now.Unix()), p.steps)))
		sum.profit = sum.profit.Add(p.profit(m, now))
	}
	resting := map[*symbol]int64{} // ticks × steps; the margin check keeps it far from overflow
	for _, o := range a.futures.open {
		if !o.reduceOnly {
			resting[o.symbol] += o.price * o.quantity
		}
	}
	for m, value := range resting {
		sum.orders = sum.orders.Add(a.position(m).margin(m.notional(value, 1)))
	}
	return sum
}

func (m margins) available(wallet decimal.Decimal) decimal.Decimal {
	return wallet.Add(m.profit).Sub(m.positions).Sub(m.orders)
}

type leverageChange struct {
	Leverage         int64  `json:"leverage"`
	MaxNotionalValue string `json:"maxNotionalValue"`
	Symbol           string `json:"symbol"`
}

const maxNotionalValue = "1000000000"

func setLeverage(c *call) reply {
	m := c.symbol()
	c.required("leverage")
	leverage := c.integer("leverage", 0)
	if leverage < 1 || leverage > maxLeverage {
		c.fail(newError(http.StatusBadRequest, -4028, "Leverage %d is not valid", leverage))
	}
	if c.err != nil {
		return c.err.reply()
	}
	c.account.position(m).leverage = leverage
	return jsonReply(leverageChange{leverage, maxNotionalValue, m.name})
}

type positionRisk struct {
	Symbol           string `json:"symbol"`
	PositionSide     string `json:"positionSide"`
	PositionAmt      string `json:"positionAmt"`
	EntryPrice       string `json:"entryPrice"`
	MarkPrice        string `json:"markPrice"`
	UnRealizedProfit string `json:"unRealizedProfit"`
	LiquidationPrice string `json:"liquidationPrice"`
	Leverage         int64  `json:"leverage,string"`
	MaxNotionalValue string `json:"maxNotionalValue"`
	MarginType       string `json:"marginType"`
	IsolatedMargin   string `json:"isolatedMargin"`
	Notional         string `json:"notional"`
	UpdateTime       int64  `json:"updateTime"`
}

func (c *call) viewPosition(m *symbol) positionRisk {
	p, mark := c.account.position(m), m.bid(c.now.Unix())
	return positionRisk{
		Symbol: m.name, PositionSide: "BOTH", PositionAmt: m.quantity(p.steps).StringFixed(m.places.quantity),
		EntryPrice: p.entry.String(), MarkPrice: m.priceText(mark), UnRealizedProfit: amountText(p.profit(m, c.now)),
		LiquidationPrice: "0", Leverage: p.leverage, MaxNotionalValue: maxNotionalValue,
		MarginType: "cross", IsolatedMargin: "0", Notional: m.notional(mark, p.steps).String(), UpdateTime: p.updated,
	}
}

// positions serves positionRisk: v2 lists every symbol, v3 only those held.
func positions(heldOnly bool) handler {
	return func(c *call) reply {
		selected := slices.DeleteFunc(slices.Clone(c.selection()), func(m *symbol) bool {
			return heldOnly && c.account.position(m).steps == 0
		})
		if c.err != nil {
			return c.err.reply()
		}
		return listReply(selected, c.viewPosition)
	}
}

// futuresAsset has the fields of both /balance and /account.
type futuresAsset struct {
	Asset                  string `json:"asset"`
	Balance                string `json:"balance"`
	WalletBalance          string `json:"walletBalance"`
	CrossWalletBalance     string `json:"crossWalletBalance"`
	UnrealizedProfit       string `json:"unrealizedProfit"`
	CrossUnPnl             string `json:"crossUnPnl"`
	MarginBalance          string `json:"marginBalance"`
	InitialMargin          string `json:"initialMargin"`
	PositionInitialMargin  string `json:"positionInitialMargin"`
	OpenOrderInitialMargin string `json:"openOrderInitialMargin"`
	AvailableBalance       string `json:"availableBalance"`
	MaxWithdrawAmount      string `json:"maxWithdrawAmount"`
	UpdateTime             int64  `json:"updateTime"`
}

func (c *call) viewWallet() futuresAsset {
	a, m := c.account, c.account.margins(c.now)
	wallet, profit, available := amountText(a.wallet), amountText(m.profit), amountText(m.available(a.wallet))
	return futuresAsset{
		Asset: quoteAsset, Balance: wallet, WalletBalance: wallet, CrossWalletBalance: wallet,
		UnrealizedProfit: profit, CrossUnPnl: profit, MarginBalance: amountText(a.wallet.Add(m.profit)),
		InitialMargin:         amountText(m.positions.Add(m.orders)),
		PositionInitialMargin: amountText(m.positions), OpenOrderInitialMargin: amountText(m.orders),
		AvailableBalance: available, MaxWithdrawAmount: available, UpdateTime: c.now.UnixMilli(),
	}
}

func futuresBalances(c *call) reply { return jsonReply([]futuresAsset{c.viewWallet()}) }

type futuresAccount struct {
	CanTrade              bool           `json:"canTrade"`
	TotalWalletBalance    string         `json:"totalWalletBalance"`
	TotalUnrealizedProfit string         `json:"totalUnrealizedProfit"`
	TotalMarginBalance    string         `json:"totalMarginBalance"`
	TotalInitialMargin    string         `json:"totalInitialMargin"`
	AvailableBalance      string         `json:"availableBalance"`
	Assets                []futuresAsset `json:"assets"`
	Positions             []positionRisk `json:"positions"`
}

func futuresAccountOf(c *call) reply {
	w := c.viewWallet()
	return jsonReply(futuresAccount{
		true, w.WalletBalance, w.UnrealizedProfit, w.MarginBalance, w.InitialMargin, w.AvailableBalance,
		[]futuresAsset{w}, viewAll(c.symbols, c.viewPosition),
	})
}
