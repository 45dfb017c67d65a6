package mock_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/exchange/mock"
)

// A caller talks to the mock with no limiter in between.
type caller struct {
	*mock.Server
	t           *testing.T
	key, secret string
}

type answer struct {
	status int
	header http.Header
	body   string
	Code   int
}

func (a answer) weight() string { return a.header.Get("X-MBX-USED-WEIGHT-1M") }

// inBubble runs a test in virtual time, which starts on the edge of every window.
func inBubble(t *testing.T, options mock.Options, test func(*testing.T, caller)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, caller{mock.New(options), t, mock.DemoKey, mock.DemoSecret}) })
}

// try sends "METHOD /path?query" with a form body.
func (c caller) try(ctx context.Context, line, form string) (answer, error) {
	method, target, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(ctx, method, mock.URL+target, strings.NewReader(form))
	if err != nil {
		return answer{}, err
	}
	req.Header.Set("X-MBX-APIKEY", c.key)
	res, err := c.RoundTrip(req)
	if err != nil {
		return answer{}, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	a := answer{status: res.StatusCode, header: res.Header, body: string(body)}
	_ = json.Unmarshal(body, &a) // lists and pages have no code
	return a, err
}

func (c caller) send(line string) answer { return c.sendForm(line, "") }

func (c caller) sendForm(line, form string) answer {
	c.t.Helper()
	a, err := c.try(c.t.Context(), line, form)
	if err != nil {
		c.t.Fatalf("%s: %v", line, err)
	}
	return a
}

func (c caller) mac(payload string) string {
	mac := hmac.New(sha256.New, []byte(c.secret))
	mac.Write([]byte(payload))
	return hex.EncodeToString(mac.Sum(nil))
}

// sign adds a signature to a line, and the time unless it has one.
func (c caller) sign(line string) string {
	route, query, _ := strings.Cut(line, "?")
	if !strings.Contains(query, "timestamp=") {
		query = strings.TrimPrefix(fmt.Sprintf("%s&timestamp=%d", query, time.Now().UnixMilli()), "&")
	}
	return route + "?" + query + "&signature=" + c.mac(query)
}

func (c caller) signed(line string) answer { return c.send(c.sign(line)) }

func (c caller) inject(f mock.Fault) {
	c.t.Helper()
	if err := c.Inject(f); err != nil {
		c.t.Fatal(err)
	}
}

func (a answer) expect(t *testing.T, status, code int) answer {
	t.Helper()
	if a.status != status || a.Code != code {
		t.Fatalf("got %d %.200s, want %d with code %d", a.status, a.body, status, code)
	}
	return a
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

const (
	ping       = "GET /api/v3/ping"
	restingBuy = "POST /api/v3/order?symbol=BTCUSDT&side=BUY&type=LIMIT&timeInForce=GTC&price=30000&quantity=0.01"
	marketBuy  = "POST /api/v3/order?symbol=BTCUSDT&side=BUY&type=MARKET&quantity=0.01"
	futuresBuy = "POST /fapi/v1/order?symbol=BTCUSDT&side=BUY&type=MARKET&quantity=0.01"
)
