package exchange

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"
)

// Range picks rows of a history. The zero value asks for the latest, as many as Binance gives by default.
type Range struct {
	Since, Until time.Time
	Limit        int
}

func checkLimit(limit int) error {
	if limit < 0 {
		return fmt.Errorf("limit %d is negative; give 0 for Binance's default", limit)
	}
	return nil
}

func (r Range) validate() error {
	if !r.Until.IsZero() && r.Until.Before(r.Since) {
		return errors.New("the range's Until is before its Since")
	}
	return checkLimit(r.Limit)
}

// limited sets the limit of one of go-binance's services, unless it is 0.
func limited[S interface{ Limit(int) S }](service S, limit int) S {
	if limit > 0 {
		service.Limit(limit)
	}
	return service
}

type historyService[S any] interface {
	Limit(int) S
	StartTime(int64) S
	EndTime(int64) S
}

func ranged[S historyService[S]](service S, r Range) S {
	if !r.Since.IsZero() {
		service.StartTime(r.Since.UnixMilli())
	}
	if !r.Until.IsZero() {
		service.EndTime(r.Until.UnixMilli())
	}
	return limited(service, r.Limit)
}

// query lets a raw call be narrowed like one of go-binance's services.
type query url.Values

func (q query) with(name string, n int64) query {
	q[name] = []string{strconv.FormatInt(n, 10)}
	return q
}

func (q query) Limit(n int) query        { return q.with("limit", int64(n)) }
func (q query) StartTime(ms int64) query { return q.with("startTime", ms) }
func (q query) EndTime(ms int64) query   { return q.with("endTime", ms) }
