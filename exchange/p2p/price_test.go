package p2p

import (
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"
)

func TestNearestPriceIsTheOneThatTryingEveryTickFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mills := func(low, high int64, name string) decimal.Decimal {
			return decimal.New(rapid.Int64Range(low, high).Draw(t, name), -3)
		}
		s := priceSearch{places: 2, preferHigh: rapid.Bool().Draw(t, "preferHigh")}
		s.narrow(mills(0, 600, "floor"), mills(0, 1000, "ceiling"))
		for range rapid.IntRange(0, 8).Draw(t, "bands") {
			low := mills(1, 1000, "low")
			s.taken = append(s.taken, band{low, low.Add(mills(0, 200, "width"))})
		}
		want := mills(1, 1000, "want")

		var best decimal.Decimal
		found := false
		for cents := int64(1); cents <= 130; cents++ {
			price := decimal.New(cents, -2)
			order := price.Sub(want).Abs().Cmp(best.Sub(want).Abs())
			if s.allows(price) && (!found || order < 0 || order == 0 && s.preferHigh) {
				best, found = price, true
			}
		}
		if got, ok := s.nearest(want); ok != found || !got.Equal(best) {
			t.Fatalf("nearest(%s) = %s, %t; want %s, %t", want, got, ok, best, found)
		}
	})
}

func FuzzParseBand(f *testing.F) {
	for _, seed := range []string{"too close [88.10 - 88.46]", "[1-2]", "[2 - 1]", "[0 - 0]", "[1.2.3 - 4]", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		if b, ok := parseBand(message); ok && (!b.holds(b.low) || b.gap().IsNegative()) {
			t.Fatalf("%q gave %v", message, b)
		}
	})
}
