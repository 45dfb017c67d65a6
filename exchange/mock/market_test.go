package mock_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/headroom/headroom/exchange/mock"
)

func decode[T any](t *testing.T, a answer) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(a.expect(t, 200, 0).body), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func (c caller) price() decimal.Decimal {
	return decode[struct{ Price decimal.Decimal }](c.t, c.send("GET /api/v3/ticker/price?symbol=BTCUSDT")).Price
}

func TestPricesMoveAndFollowTheSeed(t *testing.T) {
	inBubble(t, mock.Options{Seed: 1}, func(t *testing.T, c caller) {
		before := c.price()
		equal(t, "same seed", caller{Server: mock.New(mock.Options{Seed: 1}), t: t}.price().Equal(before), true)
		equal(t, "other seed", caller{Server: mock.New(mock.Options{Seed: 2}), t: t}.price().Equal(before), false)
		time.Sleep(time.Second)
		equal(t, "a second later", c.price().Equal(before), false)
	})
}

func TestARestingOrderLocksFundsAndFillsWhenThePriceComes(t *testing.T) {
	inBubble(t, mock.Options{}, func(t *testing.T, c caller) {
		type funds struct{ Asset, Free, Locked string }
		usdt := func() funds {
			for _, b := range decode[struct{ Balances []funds }](t, c.signed(account)).Balances {
				if b.Asset == "USDT" {
					return b
				}
			}
			return funds{}
		}
		bid := c.price()
		c.signed("POST /api/v3/order?symbol=BTCUSDT&side=BUY&type=LIMIT_MAKER&quantity=1&price="+bid.String()).expect(t, 200, 0)
		left := decimal.NewFromInt(10_000_000).Sub(bid).StringFixed(8)
		equal(t, "while it rests", usdt(), funds{"USDT", left, bid.StringFixed(8)})
		for i := 0; i < 1000 && c.Stats().OpenOrders > 0; i++ {
			time.Sleep(time.Minute)
		}
		equal(t, "once filled", usdt(), funds{"USDT", left, "0.00000000"})
		trades := decode[[]struct{ IsMaker bool }](t, c.signed("GET /api/v3/myTrades?symbol=BTCUSDT"))
		equal(t, "one maker trade", len(trades) == 1 && trades[0].IsMaker, true)
	})
}

func TestAClientIDIsUniqueOnlyAmongOpenOrders(t *testing.T) {
	inBubble(t, mock.Options{}, func(t *testing.T, c caller) {
		c.signed(marketBuy+"&newClientOrderId=x").expect(t, 200, 0)
		c.signed(restingBuy+"&newClientOrderId=x").expect(t, 200, 0)
		c.signed(restingBuy+"&newClientOrderId=x").expect(t, 400, -2010)
	})
}

func TestCancelReplaceCanFailByHalf(t *testing.T) {
	inBubble(t, mock.Options{}, func(t *testing.T, c caller) {
		const replace = "POST /api/v3/order/cancelReplace?symbol=BTCUSDT&side=BUY&type=LIMIT_MAKER&quantity=1&price=99000" +
			"&cancelReplaceMode=STOP_ON_FAILURE&cancelOrderId=1"
		c.signed(restingBuy).expect(t, 200, 0)
		c.signed(replace).expect(t, 409, -2021)
		equal(t, "open orders", c.Stats().OpenOrders, 0)
		equal(t, "order count", c.signed(replace).expect(t, 400, -2022).header.Get("X-MBX-ORDER-COUNT-10S"), "3")
	})
}

func TestFuturesRefuseWhatOnlySpotTakes(t *testing.T) {
	inBubble(t, mock.Options{}, func(t *testing.T, c caller) {
		c.send("GET /fapi/v1/depth?symbol=BTCUSDT&limit=7").expect(t, 400, -4021)
		c.send("GET /fapi/v1/klines?symbol=BTCUSDT&interval=1s").expect(t, 400, -1120)
		c.signed("POST /fapi/v1/order?symbol=BTCUSDT&side=BUY&type=STOP_MARKET&quantity=1&stopPrice=99000").expect(t, 400, -4120)
	})
}

func FuzzAnyRequestGetsAWellFormedAnswer(f *testing.F) {
	for _, line := range []string{
		restingBuy, marketBuy + "&quoteOrderQty=10", futuresBuy, "POST /fapi/v1/leverage?symbol=BTCUSDT&leverage=3",
		"GET /api/v3/klines?symbol=BTCUSDT&interval=1M&startTime=4611686018427387903&limit=9",
		"GET /api/v3/depth?symbol=DOGEUSDT&limit=5000", `GET /api/v3/ticker/24hr?symbols=["BTCUSDT"]`,
		"GET /fapi/v1/fundingRate?endTime=1", "GET /fapi/v1/aggTrades?symbol=XRPUSDT&startTime=0",
		"POST /fapi/v1/algoOrder?algoType=CONDITIONAL&symbol=BTCUSDT&side=BUY&type=STOP_MARKET&triggerPrice=99000&quantity=1",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		c := caller{mock.New(mock.Options{}), t, mock.DemoKey, mock.DemoSecret}
		a, err := c.try(t.Context(), c.sign(line), "")
		if err != nil {
			t.Skip("not an HTTP request")
		}
		if a.status >= http.StatusInternalServerError || strings.Contains(a.header.Get("Content-Type"), "json") && !json.Valid([]byte(a.body)) {
			t.Errorf("%d %.300s", a.status, a.body)
		}
	})
}
