package p2p_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shopspring/decimal"

	"github.com/headroom/headroom/exchange"
	"github.com/headroom/headroom/exchange/mock"
	"github.com/headroom/headroom/exchange/p2p"
	"github.com/headroom/headroom/limiter"
)

func ExampleClient_UpdateAd() {
	market := mock.New(mock.Options{})
	for no, price := range map[string]int64{"101": 88, "102": 90} {
		ad := mock.Ad{No: no, Fiat: "INR", Price: decimal.NewFromInt(price), Volume: decimal.NewFromInt(1000)}
		if err := market.PostAd(mock.Account{Key: mock.DemoKey}, ad); err != nil {
			log.Fatal(err)
		}
	}
	engine, err := limiter.New(limiter.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	ex, err := exchange.New(engine, exchange.Options{BaseURL: mock.URL, Next: market, APIKey: mock.DemoKey, Secret: mock.DemoSecret})
	if err != nil {
		log.Fatal(err)
	}

	// 89.95 is too close to ad 102, and Min rules out the nearer side.
	ad, err := p2p.New(ex, p2p.Options{}).UpdateAd(context.Background(), p2p.Update{
		No: "101", Price: decimal.RequireFromString("89.95"), Min: decimal.RequireFromString("89.90"),
	})
	fmt.Println(ad.Price, err)
	// Output: 90.19 <nil>
}
