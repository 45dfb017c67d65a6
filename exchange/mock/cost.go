package mock

import (
	"cmp"

	"github.com/headroom/headroom/exchange/catalog"
)

// A cost is what Binance charges for a request. The catalogue supplies the documented weights
// and order counts; where and how they are counted is this package's own business.
type cost struct {
	weight    int
	refund    int // of weight, if the request succeeds
	orders    int
	byAccount bool // for /sapi
}

// sapiCosts are the /sapi routes that cost more than 1 by IP. The catalogue lists none of them,
// so a client has to learn their cost from the headers.
var sapiCosts = map[string]cost{
	"GET /sapi/v1/capital/config/getall":    {weight: 10},
	"GET /sapi/v1/margin/isolated/allPairs": {weight: 10},
	"GET /sapi/v1/convert/tradeFlow":        {weight: 3000, byAccount: true},
}

func costOf(r *request) cost {
	quote := catalog.Quote(r.method, r.path, catalog.Params{Query: r.query, Form: r.form})
	if !quote.Listed {
		return cmp.Or(sapiCosts[r.route], cost{weight: 1})
	}
	c := cost{weight: quote.Weight}
	if quote.FreeOnSuccess {
		c.refund = c.weight
	}
	for _, also := range quote.Also {
		if also.Pool.Kind == catalog.Orders {
			c.orders = max(c.orders, also.Units)
		}
	}
	return c
}
