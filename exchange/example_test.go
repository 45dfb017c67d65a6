package exchange_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"time"

	"github.com/adshao/go-binance/v2"
	"github.com/shopspring/decimal"

	"github.com/headroom/headroom/exchange"
	"github.com/headroom/headroom/exchange/mock"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

func Example() {
	server := httptest.NewServer(mock.New(mock.Options{})) // in place of exchange.Live
	defer server.Close()

	engine, err := limiter.New(limiter.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	ex, err := exchange.New(engine, exchange.Options{Name: "grid", BaseURL: server.URL, APIKey: mock.DemoKey, Secret: mock.DemoSecret})
	if err != nil {
		log.Fatal(err)
	}
	if _, err = ex.IO("rate", "GetTicker", 2, "1h"); err != nil {
		log.Fatal(err)
	}
	for range 3 {
		ticker, err := ex.GetTicker(context.Background(), "BTC_USDT")
		if refusal, refused := errors.AsType[*limiter.Refusal](err); refused {
			fmt.Println(refusal, "- try again in", refusal.RetryAfter.Round(10*time.Minute))
			continue
		}
		fmt.Println(ticker.Symbol, err)
	}
	// Output:
	// BTCUSDT <nil>
	// BTCUSDT <nil>
	// rate limit exceeded: GetTicker 2/1h - try again in 30m0s
}

// clientOn returns a client that talks to a mock in memory.
func clientOn(server *mock.Server) *exchange.Client {
	engine, err := limiter.New(limiter.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	ex, err := exchange.New(engine, exchange.Options{BaseURL: mock.URL, Next: server, APIKey: mock.DemoKey, Secret: mock.DemoSecret})
	if err != nil {
		log.Fatal(err)
	}
	return ex
}

func ExampleClient_IO() {
	ex := clientOn(mock.New(mock.Options{}))
	if _, err := ex.IO("quota", "GetRecords", 2000, "@0800"); err != nil {
		log.Fatal(err)
	}
	mode, err := ex.IO("api", "GET", "/fapi/v1/positionSide/dual")
	fmt.Println(ex.Rules(), string(mode), err)
	// Output: [quota GetRecords 2000 @0800] {"dualSidePosition":false} <nil>
}

func ExampleClient_SetRule() {
	ex := clientOn(mock.New(mock.Options{}))
	err := ex.SetRule(rule.Rule{
		Mode: rule.Rate, Names: rule.SetOf(rule.CreateOrder, rule.CancelOrder),
		Count: 5, Window: rule.Every(time.Second), Delay: true,
	})
	fmt.Println(ex.Rules(), err)
	// Output: [rate CreateOrder,CancelOrder 5 1s delay] <nil>
}

func ExampleClient_HTTPClient() {
	ex := clientOn(mock.New(mock.Options{}))

	existing := binance.NewClient(mock.DemoKey, mock.DemoSecret)
	existing.BaseURL = mock.URL
	existing.HTTPClient = ex.HTTPClient()

	account, err := existing.NewGetAccountService().Do(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(account.CanTrade, ex.Engine().Calls(0, 1)[0].Function)
	// Output: true GetAccount
}

func ExampleUnknownOutcome() {
	ctx, server := context.Background(), mock.New(mock.Options{})
	ex := clientOn(server)
	if err := server.Inject(mock.Fault{Kind: mock.UnknownOutcome, Route: "POST /api/v3/order"}); err != nil {
		log.Fatal(err)
	}

	order, err := ex.Buy(ctx, "BTC_USDT", decimal.NewFromInt(30_000), decimal.RequireFromString("0.01"))
	if unknown, ok := errors.AsType[*exchange.UnknownOutcome](err); ok {
		order, err = ex.GetOrder(ctx, unknown.Order) // instead of buying again
	}
	fmt.Println(order.Status, err)
	// Output: NEW <nil>
}
