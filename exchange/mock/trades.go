package mock

import "slices"

// ownTrade is an order's one fill, which has the order's id.
type ownTrade struct {
	Symbol          string `json:"symbol"`
	ID              int64  `json:"id"`
	OrderID         int64  `json:"orderId"`
	Price           string `json:"price"`
	Qty             string `json:"qty"`
	QuoteQty        string `json:"quoteQty"`
	Commission      string `json:"commission"`
	CommissionAsset string `json:"commissionAsset"`
	Time            int64  `json:"time"`
}

func viewOwnTrade(o *order) ownTrade {
	m := o.symbol
	return ownTrade{
		m.name, o.id, o.id, m.priceText(o.filledAt), m.quantityText(o.quantity),
		amountText(m.notional(o.filledAt, o.quantity)), "0", quoteAsset, o.updated,
	}
}

// rested reports whether a filled order waited on the book, which makes it the maker.
func (o *order) rested() bool { return o.updated > o.working }

type spotTrade struct {
	ownTrade
	OrderListID int64 `json:"orderListId"`
	IsBuyer     bool  `json:"isBuyer"`
	IsMaker     bool  `json:"isMaker"`
	IsBestMatch bool  `json:"isBestMatch"`
}

func viewSpotTrade(o *order) spotTrade {
	return spotTrade{viewOwnTrade(o), -1, o.buys(), o.rested(), true}
}

type futuresTrade struct {
	ownTrade
	Side         string `json:"side"`
	PositionSide string `json:"positionSide"`
	Buyer        bool   `json:"buyer"`
	Maker        bool   `json:"maker"`
}

func viewFuturesTrade(o *order) futuresTrade {
	return futuresTrade{viewOwnTrade(o), o.side, "BOTH", o.buys(), o.rested()}
}

// ownTrades serves the account's latest fills on a symbol.
func ownTrades[V any](family func(*account) *ledger, view func(*order) V) handler {
	return func(c *call) reply {
		m, limit := c.symbol(), int(c.limit(500, 1000))
		id, start := c.integer("orderId", 0), c.integer("startTime", 0)
		if c.err != nil {
			return c.err.reply()
		}
		filled := slices.DeleteFunc(ordersOn(family(c.account).closed, m), func(o *order) bool {
			return o.status != statusFilled || id != 0 && o.id != id || o.updated < start
		})
		return listReply(filled[max(len(filled)-limit, 0):], view)
	}
}
