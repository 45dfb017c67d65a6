package exchange

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/adshao/go-binance/v2/futures"
	"github.com/shopspring/decimal"
)

// Account is the funds behind the API key on one venue.
type Account struct {
	CanTrade bool
	Assets   []Asset // those that are held
}

// Asset is a balance.
type Asset struct {
	Name  string
	Total decimal.Decimal // on futures the wallet's balance, without unrealised profit
	Free  decimal.Decimal // what new orders can use
}

// GetAccount returns the account on a venue.
func (c *Client) GetAccount(ctx context.Context, venue Venue) (Account, error) {
	if err := venue.validate(); err != nil {
		return Account{}, err
	}
	read := c.spotAccount
	if venue == Futures {
		read = c.futuresAccount
	}
	account, err := read(ctx)
	if err != nil {
		return Account{}, err
	}
	account.Assets = slices.DeleteFunc(account.Assets, func(a Asset) bool { return a.Total.IsZero() })
	return account, nil
}

// GetAssets returns the assets of GetAccount, and counts as that function.
func (c *Client) GetAssets(ctx context.Context, venue Venue) ([]Asset, error) {
	account, err := c.GetAccount(ctx, venue)
	return account.Assets, err
}

var errNoBalances = unreadable(errors.New("it holds no balances"))

func (c *Client) spotAccount(ctx context.Context) (Account, error) {
	reply, err := c.spot.NewGetAccountService().Do(ctx)
	if err != nil {
		return Account{}, cause(err)
	}
	if reply.Balances == nil {
		return Account{}, errNoBalances
	}
	var r reader
	account := Account{CanTrade: reply.CanTrade}
	for _, b := range reply.Balances {
		free := r.number(b.Free)
		account.Assets = append(account.Assets, Asset{b.Asset, free.Add(r.number(b.Locked)), free})
	}
	return account, r.err
}

// futuresAccount is a raw call because go-binance still asks for /fapi/v1/account.
func (c *Client) futuresAccount(ctx context.Context) (Account, error) {
	type balance struct{ Asset, WalletBalance, AvailableBalance string }
	reply, err := fetch[struct {
		CanTrade bool
		Assets   []*balance
	}](ctx, c, http.MethodGet, "/fapi/v2/account", nil)
	if err == nil && reply.Assets == nil {
		err = errNoBalances
	}
	assets, err := convert(reply.Assets, err, func(r *reader, b *balance) Asset {
		return Asset{b.Asset, r.number(b.WalletBalance), r.number(b.AvailableBalance)}
	})
	return Account{reply.CanTrade, assets}, err
}

// Position is an open futures position.
type Position struct {
	Symbol                string
	Side                  PositionSide
	Quantity              decimal.Decimal // negative when short
	EntryPrice, MarkPrice decimal.Decimal
	LiquidationPrice      decimal.Decimal
	Profit                decimal.Decimal // unrealised
	Leverage              int
}

// GetPositions returns the open positions in one futures symbol, or in all for "".
func (c *Client) GetPositions(ctx context.Context, symbol string) ([]Position, error) {
	i, err := contractOrAll("GetPositions", symbol)
	if err != nil {
		return nil, err
	}
	rows, err := ofSymbol(c.futures.NewGetPositionRiskService(), i).Do(ctx)
	positions, err := convert(rows, err, func(r *reader, p *futures.PositionRisk) Position {
		return Position{
			Symbol: Futures.symbol(p.Symbol), Side: PositionSide(p.PositionSide), Quantity: r.number(p.PositionAmt),
			EntryPrice: r.number(p.EntryPrice), MarkPrice: r.number(p.MarkPrice), LiquidationPrice: r.number(p.LiquidationPrice),
			Profit: r.number(p.UnRealizedProfit), Leverage: int(r.number(p.Leverage).IntPart()),
		}
	})
	return slices.DeleteFunc(positions, func(p Position) bool { return p.Quantity.IsZero() }), err
}

// SetMarginLevel sets the leverage of a futures symbol.
func (c *Client) SetMarginLevel(ctx context.Context, symbol string, leverage int) error {
	i, err := parseContract("SetMarginLevel", symbol)
	if err != nil {
		return err
	}
	if leverage < 1 {
		return fmt.Errorf("leverage %d is below 1", leverage)
	}
	_, err = c.futures.NewChangeLeverageService().Symbol(i.name).Leverage(leverage).Do(ctx)
	return cause(err)
}
