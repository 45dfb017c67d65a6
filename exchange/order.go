package exchange

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
)

// Side is the direction of an order.
type Side string

// The sides.
const (
	Buy  Side = "BUY"
	Sell Side = "SELL"
)

// PositionSide names one of a symbol's futures positions.
type PositionSide string

// An account in hedge mode has Long and Short. Any other has Both.
const (
	Both  PositionSide = "BOTH"
	Long  PositionSide = "LONG"
	Short PositionSide = "SHORT"
)

// TimeInForce says how long a limit order may wait.
type TimeInForce string

// The times in force.
const (
	GTC      TimeInForce = "GTC" // until it is cancelled
	IOC      TimeInForce = "IOC" // what does not fill at once expires
	FOK      TimeInForce = "FOK" // all at once or nothing
	PostOnly TimeInForce = "GTX" // never as the taker; LIMIT_MAKER on Spot
)

// OrderRequest describes a new order.
type OrderRequest struct {
	Symbol   string
	Side     Side
	Quantity decimal.Decimal // of the base asset
	// An order has either a Price or Market set. A price left at zero is an error, so that a
	// slip never becomes a market order.
	Price       decimal.Decimal
	Market      bool
	TimeInForce TimeInForce // GTC by default
	ClientID    string      // made up if empty, so that an order whose outcome is unknown can be looked up

	ReduceOnly   bool         // futures only
	PositionSide PositionSide // futures in hedge mode only
}

// Order is an order, plain or conditional, as Binance last reported it.
type Order struct {
	Symbol   string
	ID       int64
	ClientID string
	Side     Side
	Type     string // Binance's, such as LIMIT or STOP_MARKET
	Status   string // Binance's, such as NEW, PARTIALLY_FILLED, FILLED or CANCELED

	Price        decimal.Decimal // zero for a market order
	Trigger      decimal.Decimal // zero for a plain order
	Quantity     decimal.Decimal
	Filled       decimal.Decimal
	AveragePrice decimal.Decimal // of what has filled
	// PlacedID is the plain order that a futures conditional order placed when it was triggered.
	// The fills are that order's.
	PlacedID int64
	Updated  time.Time
}

// Ref returns what names the order in other calls.
func (o Order) Ref() OrderRef { return OrderRef{o.Symbol, o.ID, o.ClientID} }

// OrderRef names an order by its symbol and ID or, if ID is 0, its ClientID.
type OrderRef struct {
	Symbol   string
	ID       int64
	ClientID string
}

func (ref OrderRef) instrument() (instrument, error) {
	if ref.ID < 0 || ref.ID == 0 && ref.ClientID == "" {
		return instrument{}, errors.New("the order has no name; give its ID or ClientID")
	}
	return parseSymbol(ref.Symbol)
}

// addTo names the order in a raw call.
func (ref OrderRef) addTo(params url.Values, idParam, clientIDParam string) url.Values {
	if ref.ID != 0 {
		params.Set(idParam, strconv.FormatInt(ref.ID, 10))
	} else {
		params.Set(clientIDParam, ref.ClientID)
	}
	return params
}

type orderService[S any] interface {
	Symbol(string) S
	OrderID(int64) S
	OrigClientOrderID(string) S
}

// naming names the order in one of go-binance's services.
func naming[S orderService[S]](service S, i instrument, ref OrderRef) S {
	service.Symbol(i.name)
	if ref.ID != 0 {
		return service.OrderID(ref.ID)
	}
	return service.OrigClientOrderID(ref.ClientID)
}

// A ticket is a checked request in Binance's terms. An empty field is not sent.
type ticket struct {
	instrument
	side, kind, timeInForce  string
	quantity, price, trigger string
	clientID, positionSide   string
	reduceOnly               bool
}

var clientIDPattern = regexp.MustCompile(`^[\w.:/-]{0,36}$`)

func positive(field string, d decimal.Decimal) error {
	if !d.IsPositive() {
		return fmt.Errorf("the order's %s is %s; it must be above 0", field, d)
	}
	return nil
}

func (o OrderRequest) validate(venue Venue) error {
	switch {
	case o.Side != Buy && o.Side != Sell:
		return fmt.Errorf("unknown side %.20q; use exchange.Buy or exchange.Sell", o.Side)
	case !slices.Contains([]TimeInForce{"", GTC, IOC, FOK, PostOnly}, o.TimeInForce):
		return fmt.Errorf("unknown time in force %.20q; use exchange.GTC, IOC, FOK or PostOnly", o.TimeInForce)
	case o.Market && (!o.Price.IsZero() || o.TimeInForce != ""):
		return errors.New("a market order takes no Price and no TimeInForce")
	case !o.Market && o.Price.IsZero():
		return errors.New("the order has no Price; give one, or set Market")
	case !clientIDPattern.MatchString(o.ClientID):
		return fmt.Errorf("bad ClientID %.40q; use at most 36 letters, digits and . : / _ -", o.ClientID)
	case venue == Spot && (o.ReduceOnly || o.PositionSide != ""):
		return errors.New("ReduceOnly and PositionSide are for futures; write the symbol as in BTC_USDT.swap")
	case o.Market:
		return positive("Quantity", o.Quantity)
	}
	return cmp.Or(positive("Quantity", o.Quantity), positive("Price", o.Price))
}

func (o OrderRequest) ticket() (ticket, error) {
	i, err := parseSymbol(o.Symbol)
	if err = cmp.Or(err, o.validate(i.venue)); err != nil {
		return ticket{}, err
	}
	t := ticket{
		instrument: i, side: string(o.Side), kind: "MARKET", quantity: o.Quantity.String(),
		clientID: cmp.Or(o.ClientID, "hr-"+rand.Text()), positionSide: string(o.PositionSide), reduceOnly: o.ReduceOnly,
	}
	switch {
	case o.Market:
	case o.TimeInForce == PostOnly && i.venue == Spot:
		t.kind, t.price = "LIMIT_MAKER", o.Price.String()
	default:
		t.kind, t.price, t.timeInForce = "LIMIT", o.Price.String(), string(cmp.Or(o.TimeInForce, GTC))
	}
	return t, nil
}

func (t ticket) ref() OrderRef { return OrderRef{Symbol: t.String(), ClientID: t.clientID} }

// params gives the ticket for a raw call, less the client id and trigger, whose names vary.
func (t ticket) params() url.Values {
	params := url.Values{
		"symbol": {t.name}, "side": {t.side}, "type": {t.kind}, "quantity": {t.quantity},
		"price": {t.price}, "timeInForce": {t.timeInForce}, "positionSide": {t.positionSide},
	}
	maps.DeleteFunc(params, func(_ string, value []string) bool { return value[0] == "" })
	if t.reduceOnly {
		params.Set("reduceOnly", "true")
	}
	return params
}

// given calls one of go-binance's setters, unless the value is empty.
func given[T ~string, S any](value string, set func(T) S) {
	if value != "" {
		set(T(value))
	}
}
