package exchange

import (
	"errors"
	"net/url"
	"strconv"
)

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
