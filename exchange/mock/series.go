package mock

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// The replies in this file are long, and simulations ask for thousands of
// them, so they are appended directly instead of going through encoding/json.

// bookLevels is how deep each side of a book is, whatever limit asks for.
const bookLevels = 200

func (m *symbol) levelSize(price, second int64) int64 { return m.size(price<<20 + second) }

func depth(c *call) reply {
	m, levels := c.symbol(), c.limit(100, bookLevels)
	if asked := c.integer("limit", 500); c.futures && !slices.Contains([]int64{5, 10, 20, 50, 100, 500, 1000}, asked) {
		c.fail(newError(http.StatusBadRequest, -4021, "%d is not valid depth limit", asked))
	}
	if c.err != nil {
		return c.err.reply()
	}
	second := c.now.Unix()
	b := fmt.Appendf(make([]byte, 0, 128+levels*72), `{"lastUpdateId":%d,`, second)
	if m.futures {
		b = fmt.Appendf(b, `"E":%d,"T":%[1]d,`, c.now.UnixMilli())
	}
	b = m.appendSide(append(b, `"bids":`...), second, m.bid(second), -1, levels)
	b = m.appendSide(append(b, `,"asks":`...), second, m.bid(second)+1, 1, levels)
	return rawReply(append(b, '}'))
}

func (m *symbol) appendSide(b []byte, second, best, step, levels int64) []byte {
	b = append(b, '[')
	for i := range levels {
		price := best + i*step
		b = m.appendPrice(append(b, '['), price)
		b = m.appendQuantity(append(b, ','), m.levelSize(price, second))
		b = append(b, "],"...)
	}
	return closeList(b)
}

func closeList(b []byte) []byte { return append(bytes.TrimSuffix(b, []byte(",")), ']') }

// tape serves a list of trades. One is made each second, and the Unix second is its id.
func tape(appendTrade func(m *symbol, b []byte, second int64) []byte) handler {
	return func(c *call) reply {
		m := c.symbol()
		first, last := c.periods(1000, c.limit(500, 1000))
		if c.err != nil {
			return c.err.reply()
		}
		b := append(make([]byte, 0, 2+max(last-first+1, 0)*160), '[')
		for second := first; second <= last; second++ {
			b = append(appendTrade(m, b, second), "},"...)
		}
		return rawReply(closeList(b))
	}
}

func (m *symbol) trade(second int64) (price, quantity int64, buyerMaker bool) {
	quantity = m.size(second)
	buyerMaker = quantity%2 == 0
	return m.takerPrice(!buyerMaker, second), quantity, buyerMaker
}

func (m *symbol) appendTrade(b []byte, second int64) []byte {
	price, quantity, buyerMaker := m.trade(second)
	b = strconv.AppendInt(append(b, `{"id":`...), second, 10)
	b = m.appendPrice(append(b, `,"price":`...), price)
	b = m.appendQuantity(append(b, `,"qty":`...), quantity)
	b = m.appendNotional(append(b, `,"quoteQty":`...), price, quantity)
	b = strconv.AppendInt(append(b, `,"time":`...), second*1000, 10)
	b = strconv.AppendBool(append(b, `,"isBuyerMaker":`...), buyerMaker)
	if !m.futures {
		b = append(b, `,"isBestMatch":true`...)
	}
	return b
}

func (m *symbol) appendAggregateTrade(b []byte, second int64) []byte {
	price, quantity, buyerMaker := m.trade(second)
	b = strconv.AppendInt(append(b, `{"a":`...), second, 10)
	b = m.appendPrice(append(b, `,"p":`...), price)
	b = m.appendQuantity(append(b, `,"q":`...), quantity)
	b = strconv.AppendInt(append(b, `,"f":`...), second, 10)
	b = strconv.AppendInt(append(b, `,"l":`...), second, 10)
	b = strconv.AppendInt(append(b, `,"T":`...), second*1000, 10)
	b = strconv.AppendBool(append(b, `,"m":`...), buyerMaker)
	if !m.futures {
		b = append(b, `,"M":true`...)
	}
	return b
}

// intervals gives each candle's length in seconds. Weeks and months are plain
// multiples of a day here, not calendar ones.
var intervals = map[string]int64{
	"1s": 1, "1m": 60, "3m": 180, "5m": 300, "15m": 900, "30m": 1800,
	"1h": 3600, "2h": 7200, "4h": 14_400, "6h": 21_600, "8h": 28_800, "12h": 43_200,
	"1d": 86_400, "3d": 259_200, "1w": 604_800, "1M": 2_592_000,
}

func klines(c *call) reply {
	m := c.symbol()
	length, known := intervals[c.required("interval")]
	if !known || c.futures && length == 1 {
		c.fail(rejected(-1120, "Invalid interval."))
		return c.err.reply()
	}
	first, last := c.periods(length*1000, c.limit(500, 1000))
	if c.err != nil {
		return c.err.reply()
	}
	b := append(make([]byte, 0, 2+max(last-first+1, 0)*200), '[')
	for n := first; n <= last; n++ {
		from, to := n*length, (n+1)*length
		b = m.appendCandle(b, m.candle(from, min(to-1, c.now.Unix())), from*1000, to*1000-1)
	}
	return rawReply(closeList(b))
}

func (m *symbol) appendCandle(b []byte, k candle, opens, closes int64) []byte {
	b = strconv.AppendInt(append(b, '['), opens, 10)
	for _, price := range [...]int64{k.open, k.high, k.low, k.last} {
		b = m.appendPrice(append(b, ','), price)
	}
	b = m.appendQuantity(append(b, ','), k.volume)
	b = strconv.AppendInt(append(b, ','), closes, 10)
	b = m.appendNotional(append(b, ','), k.last, k.volume)
	b = strconv.AppendInt(append(b, ','), k.trades, 10)
	b = m.appendQuantity(append(b, ','), k.volume/2)
	b = m.appendNotional(append(b, ','), k.last, k.volume/2)
	return append(b, `,"0"],`...)
}

// periods picks at most limit periods of the given length (ms), numbered from
// the epoch: the first from startTime on, or else the last up to endTime or now.
func (c *call) periods(length, limit int64) (first, last int64) {
	now := c.now.UnixMilli()
	last = min(c.integer("endTime", now), now) / length
	if !c.params.Has("startTime") {
		return max(last-limit+1, 0), last
	}
	first = (c.integer("startTime", 0) + length - 1) / length
	return first, min(last, first+limit-1)
}
