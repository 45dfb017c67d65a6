package mock_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/headroom/headroom/exchange/mock"
)

// postJSON sends a body to a path, which it signs unless it is the public search.
func (c caller) postJSON(path, body string) answer {
	c.t.Helper()
	if strings.HasPrefix(path, "/sapi") {
		path = c.sign(path)
	}
	req, _ := http.NewRequestWithContext(c.t.Context(), http.MethodPost, mock.URL+path, strings.NewReader(body))
	req.Header.Set("X-MBX-APIKEY", c.key)
	req.Header.Set("Content-Type", "application/json")
	res, err := c.RoundTrip(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer res.Body.Close()
	got, _ := io.ReadAll(res.Body)
	return answer{status: res.StatusCode, body: string(got)}
}

func (c caller) searchPrices() (prices []string) {
	var reply struct {
		Data []struct{ Adv struct{ Price string } }
	}
	body := c.postJSON("/bapi/c2c/v2/friendly/c2c/adv/search", `{"asset":"USDT","fiat":"ARS","tradeType":"BUY","rows":5}`).body
	if err := json.Unmarshal([]byte(body), &reply); err != nil || reply.Data == nil {
		c.t.Fatalf("%s: %v", body, err)
	}
	for _, row := range reply.Data {
		prices = append(prices, row.Adv.Price)
	}
	return prices
}

func TestRivalsMoveAndFastSearchesAreThrottledSilently(t *testing.T) {
	inBubble(t, mock.Options{}, func(t *testing.T, c caller) {
		first := fmt.Sprint(c.searchPrices())
		for range 19 {
			equal(t, "prices at the same instant", fmt.Sprint(c.searchPrices()), first)
		}
		equal(t, "rows of the 21st search", len(c.searchPrices()), 0)
		time.Sleep(6 * time.Second)
		if later := c.searchPrices(); len(later) != 5 || fmt.Sprint(later) == first {
			t.Errorf("prices went from %s to %s", first, later)
		}
	})
}

func TestAdUpdatesAreJudgedByTheMarketsState(t *testing.T) {
	whole := func(no, price string, initial, surplus int) string {
		return fmt.Sprintf(`{"advNo":%q,"asset":"USDT","fiatUnit":"INR","tradeType":"SELL","tradeMethods":[{}],`+
			`"price":%s,"initAmount":%d,"surplusAmount":%d}`, no, price, initial, surplus)
	}
	inBubble(t, mock.Options{}, func(t *testing.T, c caller) {
		n := decimal.NewFromInt
		for owner, ad := range map[mock.Account]mock.Ad{
			{Key: mock.DemoKey}:              {No: "1", Fiat: "INR", Price: n(88), Volume: n(1000), TradeSize: n(100), TradeEvery: time.Second},
			{Key: mock.DemoKey, Secret: "-"}: {No: "2", Fiat: "INR", Price: n(90), Volume: n(1000)},
			{Key: "other", Secret: "-"}:      {No: "3", Fiat: "INR", Price: n(89), Volume: n(1000)},
		} {
			if err := c.PostAd(owner, ad); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(2 * time.Second)
		for _, step := range [][2]string{
			{`{"advNo":"1","price":89}`, "incomplete"},
			{whole("1", "89", 1000, 1000), `"msg":"187049"`},
			{whole("1", "89", 205, 5), `"msg":"187040"`},
			{whole("1", "89", 2_000_200, 2_000_000), "187031"},
			{whole("1", "200", 1000, 800), "limited range"},
			{whole("1", "90.18", 1000, 800), "[89.82 - 90.18]"},
			{whole("1", "1e9999", 1000, 800), "illegal parameter"},
			{whole("3", "89", 1000, 1000), "does not exist"},
			{whole("1", "89", 1000, 800), `"data":true`},
		} {
			if got := c.postJSON("/sapi/v1/c2c/ads/update", step[0]).body; !strings.Contains(got, step[1]) {
				t.Errorf("%s gave %s, want %s", step[0], got, step[1])
			}
		}

		c.Rest(mock.DemoKey, time.Minute)
		time.Sleep(time.Minute + time.Second)
		ad, _ := c.Ad("1")
		equal(t, "volume after a rest and one trade", ad.Volume.String(), "700")
		time.Sleep(time.Hour)
		ad, _ = c.Ad("1")
		equal(t, "volume when sold out", ad.Volume.String(), "0")
	})
}

func TestNewMerchantIsGivenAds(t *testing.T) {
	inBubble(t, mock.Options{}, func(t *testing.T, c caller) {
		equal(t, "ads", strings.Count(c.postJSON("/sapi/v1/c2c/ads/listWithPagination", "{}").body, "advNo"), 3)
	})
}
