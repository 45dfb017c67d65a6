package transport

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

// The parameters that hold client order ids.
var (
	newIDParams = []string{
		"newClientOrderId", "clientAlgoId", "listClientOrderId", "limitClientOrderId", "stopClientOrderId",
		"aboveClientOrderId", "belowClientOrderId", "workingClientOrderId", "pendingClientOrderId",
		"pendingAboveClientOrderId", "pendingBelowClientOrderId", "newClientStrategyId", "clientOrderId",
	}
	oldIDParams = []string{"origClientOrderId", "clientAlgoId", "listClientOrderId", "newClientStrategyId", "clientOrderId"}
)

// identifyOrders finds the client order ids of an order or a cancel, and ties it to its book.
func (t *Transport) identifyOrders(c *call) {
	action := c.price.Action
	creates := action == catalog.Place || action == catalog.Replace
	names := oldIDParams
	if creates {
		names = newIDParams
		c.nameOrder()
	}
	for _, name := range names {
		if id := c.params.Get(name); id != "" {
			c.orderIDs = append(c.orderIDs, id)
		}
	}
	symbol := c.params.Get("symbol")
	if strings.HasSuffix(c.path, "/batchOrders") {
		symbol, c.orderIDs = readBatch(c.params)
	}
	if action == catalog.Amend {
		return // it leaves no new order behind, so no cancel need wait for it
	}

	book := t.hub.pools.account(c.apiKey) + " " + c.market() + " "
	ref := limiter.OrderRef{Book: book + symbol, All: action == catalog.CancelAll}
	if !ref.All {
		ref.IDs = c.orderIDs
	}
	// A conditional order is cancelled without its symbol, so all symbols share a
	// book. To tie a cancel of one symbol's orders, the symbol serves as an id.
	if strings.Contains(c.path, "/algo") {
		ref.Book = book + "conditional"
		if action != catalog.Cancel {
			ref.IDs = append(slices.Clone(ref.IDs), "all of "+symbol)
		}
	}
	c.ticket.Order = ref
}

// market tells apart the markets of one account that have symbols in common.
func (c *call) market() string {
	switch {
	case c.price.Family == catalog.Portfolio: // such as /papi/v1/um and /papi/v1/margin
		market, _, _ := strings.Cut(strings.TrimSuffix(c.path, "/allOpenOrders"), "/order")
		return market
	case c.price.Family == catalog.SAPI && strings.EqualFold(c.params.Get("isIsolated"), "true"):
		return "isolated"
	}
	return c.price.Family.String()
}

// nameOrder gives an id to a single order that has none and is signed here.
// Binance would make one up too, but tell it only in a reply that may be lost.
func (c *call) nameOrder() {
	// Options and conditional orders have other names for the parameter.
	plain := functions[c.price.Function] == rule.CreateOrder && c.price.Family != catalog.Options
	single := plain && strings.HasSuffix(c.path, "/order") || c.price.Action == catalog.Replace
	if _, named := c.params.Lookup("newClientOrderId"); !named && single && c.price.Listed && c.signing == signedHere {
		c.params.Query = appendParam(c.params.Query, "newClientOrderId", "hr-"+rand.Text())
	}
}

// readBatch returns the client order ids of a futures batch, and its first symbol.
func readBatch(params catalog.Params) (symbol string, ids []string) {
	var orders []struct{ Symbol, NewClientOrderID, OrigClientOrderID string }
	if json.Unmarshal([]byte(params.Get("batchOrders")), &orders) != nil || len(orders) == 0 {
		// This list should be JSON, but go-binance writes it as [a b].
		separates := func(r rune) bool { return strings.ContainsRune(`[]", `, r) }
		return params.Get("symbol"), strings.FieldsFunc(params.Get("origClientOrderIdList"), separates)
	}
	for _, order := range orders {
		if id := order.NewClientOrderID + order.OrigClientOrderID; id != "" {
			ids = append(ids, id)
		}
	}
	return orders[0].Symbol, ids
}

// openCreates are the creates that have begun and not returned. The engine keeps
// a cancel behind a create that it holds, but cannot see one that waits for a
// clock sync or a retry. Such a create is marked, and then not sent.
type openCreates struct {
	mu     sync.Mutex
	byBook map[string]map[*call]struct{}
}

func (o *openCreates) enter(c *call) {
	ref := c.ticket.Order
	if ref.Book == "" {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if c.ticket.Class == limiter.ClassCancel {
		named := func(id string) bool { return slices.Contains(ref.IDs, id) }
		for create := range o.byBook[ref.Book] {
			if ref.All && len(ref.IDs) == 0 || slices.ContainsFunc(create.ticket.Order.IDs, named) {
				create.cancelled.Store(true)
			}
		}
		return
	}
	if o.byBook == nil {
		o.byBook = map[string]map[*call]struct{}{}
	}
	if o.byBook[ref.Book] == nil {
		o.byBook[ref.Book] = map[*call]struct{}{}
	}
	o.byBook[ref.Book][c] = struct{}{}
}

func (o *openCreates) leave(c *call) {
	book := c.ticket.Order.Book
	if book == "" || c.ticket.Class == limiter.ClassCancel {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.byBook[book], c)
	if len(o.byBook[book]) == 0 {
		delete(o.byBook, book)
	}
}

// overtaken returns a refusal if the create's cancel may have gone ahead of it.
func (c *call) overtaken() error {
	if c.detoured && c.cancelled.Load() {
		return &limiter.Refusal{Gate: limiter.GateSequence, Reason: "order withdrawn unsent: its cancel came while it was waiting"}
	}
	return nil
}
