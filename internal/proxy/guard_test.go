package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/internal/config"
)

func TestOnlyLoopbackIsOpenedWithoutAllow(t *testing.T) {
	for address, want := range map[string]string{
		"":               DefaultAddress,
		":9000":          "127.0.0.1:9000",
		"[::1]:9000":     "[::1]:9000",
		"0.0.0.0:9000":   "--allow",
		"[::]:9000":      "--allow",
		"192.0.2.1:9000": "--allow",
		"9000":           "write HOST:PORT",
	} {
		if got := fmt.Sprint(listenAddress(Options{Address: address})); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", address, got, want)
		}
	}
	if got := must(listenAddress(Options{Address: "0.0.0.0:9000", Allow: []string{"192.0.2.0/24"}})); !got.IP.IsUnspecified() {
		t.Errorf("with --allow: %v", got)
	}
	if _, err := Listen(Options{Address: ":0", Allow: []string{"192.0.2.0/33"}}); err == nil || !strings.Contains(err.Error(), "such as 192.168.1.0/24") {
		t.Errorf("with a wrong network: %v", err)
	}
}

func TestCallersOutsideTheAllowedNetworksAreRefused(t *testing.T) {
	withRig(t, func(r *rig) {
		for peer, allowed := range map[string]bool{
			"::1": true, "192.0.2.15": true, "::ffff:192.0.2.1": true, "2001:db8::7": true,
			"192.0.2.16": false, "2001:db8::8": false,
		} {
			r.bot.CloseIdleConnections()
			r.listener.peer = netip.AddrPortFrom(netip.MustParseAddr(peer), 5000)
			for _, path := range []string{ticker, "/metrics", "/healthz"} {
				if allowed {
					r.want(r.get(path), http.StatusOK, "")
				} else {
					r.want(r.get(path), http.StatusForbidden, "address")
				}
			}
		}
	})
}

func TestWebPagesAreRefusedAndBotsAreNot(t *testing.T) {
	withRig(t, func(r *rig) {
		r.proxy.guard.hostname = "bots.example"
		for _, header := range [][]string{
			{"Origin", "https://page.example"}, {"Origin", "null"}, {"Referer", "https://page.example/"},
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-origin"},
			{"Host", "rebound.example:8787"}, {"Host", "127.0.0.1.rebound.example"}, {"Host", "localhost.example."},
		} {
			r.want(r.get(ticker, header...), http.StatusForbidden, "web-page")
			r.want(r.get("/metrics", header...), http.StatusForbidden, "web-page")
		}
		r.wantSent(tickerRoute, 0)
		for _, header := range [][]string{
			{"Sec-Fetch-Mode", "cors"}, {"Sec-Fetch-Site", "none"}, {"User-Agent", "Mozilla/5.0"},
			{"Host", "localhost:8787"}, {"Host", "[::1]:8787"}, {"Host", "[::1]"}, {"Host", "headroom:8787"},
			{"Host", "host.docker.internal:8787"}, {"Host", "Bots.Example:8787"},
		} {
			r.want(r.get(ticker, header...), http.StatusOK, "")
		}
	})
}

// raw writes text to a new connection, after any whole requests, and reads the last reply.
func (r *rig) raw(texts ...string) (last answer) {
	conn := must(r.listener.dial(r.Context(), "", ""))
	defer conn.Close()
	replies := bufio.NewReader(conn)
	for _, text := range texts {
		go func() { _, _ = io.WriteString(conn, text) }()
		last = send(roundTripper(func(*http.Request) (*http.Response, error) { return http.ReadResponse(replies, nil) }), nil)
	}
	return last
}

func TestRequestsForAnythingButABinancePathGoNowhere(t *testing.T) {
	withRig(t, func(r *rig) {
		before := r.binance.Stats().Requests
		for line, status := range map[string]int{
			"GET http://other.invalid/api/v3/time": http.StatusBadRequest,
			"CONNECT other.invalid:443":            http.StatusBadRequest,
			"GET /api/v3/time/../depth":            http.StatusBadRequest,
			"GET /api/v3%2Fdepth":                  http.StatusBadRequest,
			"GET /":                                http.StatusNotFound,
			"GET /mock/stats":                      http.StatusNotFound,
			"GET /a/b/api/v3/time":                 http.StatusNotFound,
			"GET /api/api/v3/time":                 http.StatusNotFound,
			"GET /api/v3//depth":                   http.StatusNotFound,
		} {
			r.want(r.raw(line+" HTTP/1.1\r\nHost: localhost\r\n\r\n"), status, "path")
		}
		r.want(r.get(ticker, "Connection", "Upgrade", "Upgrade", "websocket"), http.StatusBadRequest, "path")
		if sent := r.binance.Stats().Requests - before; sent > 0 {
			r.Errorf("%d were sent", sent)
		}
	})
}

func TestOversizedRequestsAreRefusedAtOnce(t *testing.T) {
	withRig(t, func(r *rig) {
		const post = "POST /api/v3/order HTTP/1.1\r\nHost: localhost\r\n"
		over := strings.Repeat("x", maxBodyBytes+1)
		for _, rest := range []string{
			fmt.Sprintf("Content-Length: %d\r\n\r\n", len(over)),
			fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(over), over),
		} {
			got := r.raw(post + rest)
			r.want(got, http.StatusRequestEntityTooLarge, "body")
			if got.took > 0 || !strings.Contains(got.body, "1 MiB") {
				r.Errorf("got %+v", got)
			}
		}
		r.wantSent("POST /api/v3/order", 0)
		r.raw(fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", post, maxBodyBytes, over[1:]))
		r.wantSent("POST /api/v3/order", 1)
		time.Sleep(time.Second) // net/http lingers on a connection that it has refused
	})
}

func TestSlowRequestsAreToldSo(t *testing.T) {
	withRig(t, func(r *rig) {
		const start = "POST /api/v3/order HTTP/1.1\r\nHost: localhost\r\n"
		for _, texts := range [][]string{
			{start},
			{start + "X-Hal"},
			{"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", start},
			{start + "Content-Length: 10\r\n\r\nabc"},
		} {
			got := r.raw(texts...)
			r.want(got, http.StatusRequestTimeout, "slow")
			if got.took != readTimeout {
				r.Errorf("%q was refused after %v", texts, got.took)
			}
		}
		r.wantSent("POST /api/v3/order", 0)
		time.Sleep(time.Second)
	})
}

func TestClientNamesAreCheckedAndBounded(t *testing.T) {
	withRig(t, func(r *rig) {
		for _, name := range []string{"my%20bot", "%1B%5B2J", strings.Repeat("n", 65), "metrics"} {
			got := r.get("/" + name + ticker)
			r.want(got, http.StatusBadRequest, "client")
			if strings.Contains(got.body, "\x1b") {
				r.Errorf("got %q", got.body)
			}
		}
		for i := 1; i < config.MaxClients; i++ { // the default client is the first
			r.want(r.get(fmt.Sprint("/bot", i, ticker)), http.StatusOK, "")
		}
		r.want(r.get("/extra"+ticker), http.StatusForbidden, "client")
		r.want(r.get("/Bot1"+ticker), http.StatusOK, "")
		r.setRule("listed", "rate GetTicker 5 1s")
		r.want(r.get("/listed"+ticker), http.StatusOK, "")
	})
}

func FuzzParseRoute(f *testing.F) {
	for _, seed := range []string{"/api/v3/time", "//grid//fapi/v1/order", "/a/dapi/futures/data/basis", "/api/api/v3/x", "/x/../api/", "*", "/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		route, refused := parseRoute(&url.URL{Path: path})
		if refused != nil {
			return
		}
		// The transport must price the very path that Binance will get.
		base, priced := catalog.SplitPath(route.path)
		if _, known := catalog.FamilyOf(priced); !known || base != "" || !strings.HasSuffix(path, route.path) || strings.Contains(route.client, "/") {
			t.Errorf("%q gives %+v", path, route)
		}
	})
}
