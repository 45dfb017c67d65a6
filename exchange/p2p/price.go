package p2p

import (
	"regexp"
	"slices"

	"github.com/shopspring/decimal"
)

// A band is the prices from low to high, both included.
type band struct{ low, high decimal.Decimal }

func (b band) holds(price decimal.Decimal) bool {
	return price.GreaterThanOrEqual(b.low) && price.LessThanOrEqual(b.high)
}

// around returns the prices that differ from price by at most the share gap of it.
func around(price, gap decimal.Decimal) band {
	reach := price.Mul(gap)
	return band{price.Sub(reach), price.Add(reach)}
}

// gap returns the share of its middle that the band reaches to each side.
func (b band) gap() decimal.Decimal { return b.high.Sub(b.low).Div(b.high.Add(b.low)) }

var bandText = regexp.MustCompile(`\[\s*(\d{1,20}(?:\.\d{1,20})?)\s*-\s*(\d{1,20}(?:\.\d{1,20})?)\s*\]`)

// parseBand finds the "[low - high]" that error 187055 may name.
func parseBand(message string) (band, bool) {
	match := bandText.FindStringSubmatch(message)
	if match == nil {
		return band{}, false
	}
	b := band{decimal.RequireFromString(match[1]), decimal.RequireFromString(match[2])}
	return b, b.low.IsPositive() && b.low.LessThanOrEqual(b.high)
}

// A priceSearch describes the prices that an ad may take.
type priceSearch struct {
	places int32 // a price has at most this many decimals
	// floor and ceiling are included; zero leaves that side open.
	floor, ceiling decimal.Decimal
	taken          []band
	preferHigh     bool // settles a tie
}

// narrow keeps the search from low to high; zero leaves that side as it is.
func (s *priceSearch) narrow(low, high decimal.Decimal) {
	s.floor = decimal.Max(s.floor, low)
	if s.ceiling.IsZero() || !high.IsZero() && high.LessThan(s.ceiling) {
		s.ceiling = high
	}
}

func (s priceSearch) allows(price decimal.Decimal) bool {
	return price.IsPositive() && price.GreaterThanOrEqual(s.floor) &&
		(s.ceiling.IsZero() || price.LessThanOrEqual(s.ceiling)) &&
		!slices.ContainsFunc(s.taken, func(b band) bool { return b.holds(price) })
}

// nearest returns the allowed price that is closest to want. That is want
// itself or a price at the edge of something, so only those are tried.
func (s priceSearch) nearest(want decimal.Decimal) (decimal.Decimal, bool) {
	tick := decimal.New(1, -s.places)
	edges := []decimal.Decimal{
		want.RoundFloor(s.places), want.RoundCeil(s.places),
		s.floor.RoundCeil(s.places), s.ceiling.RoundFloor(s.places),
	}
	for _, b := range s.taken {
		edges = append(edges, b.low.RoundCeil(s.places).Sub(tick), b.high.RoundFloor(s.places).Add(tick))
	}
	slices.SortFunc(edges, func(a, b decimal.Decimal) int {
		if order := a.Sub(want).Abs().Cmp(b.Sub(want).Abs()); order != 0 {
			return order
		}
		if s.preferHigh {
			return b.Cmp(a)
		}
		return a.Cmp(b)
	})
	if i := slices.IndexFunc(edges, s.allows); i >= 0 {
		return edges[i], true
	}
	return decimal.Decimal{}, false
}
