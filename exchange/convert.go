package exchange

import (
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

// A reader turns the strings of a reply into values and keeps the first fault.
type reader struct{ err error }

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = unreadable(err)
	}
}

func (r *reader) number(text string) decimal.Decimal {
	d, err := decimal.NewFromString(text)
	if err != nil {
		r.fail(fmt.Errorf("%.40q is not a number", text))
		return decimal.Zero
	}
	return d
}

// optional reads a number that some replies leave out.
func (r *reader) optional(text string) decimal.Decimal {
	if text == "" {
		return decimal.Zero
	}
	return r.number(text)
}

// millis reads one of Binance's times, where 0 means none.
func millis(ms int64) time.Time {
	if ms <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

// convert turns the rows and the error of a call into this package's.
func convert[Row, Value any](rows []*Row, err error, value func(*reader, *Row) Value) ([]Value, error) {
	if err != nil {
		return nil, cause(err)
	}
	var r reader
	values := make([]Value, len(rows))
	for i, row := range rows {
		if row == nil {
			return nil, unreadable(errors.New("a row is null"))
		}
		values[i] = value(&r, row)
	}
	if r.err != nil {
		return nil, r.err
	}
	return values, nil
}
