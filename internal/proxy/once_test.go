package proxy

import (
	"net/http"
	"sync/atomic"
	"testing"
)

func TestReadIsNotSentAgainWhenAKeptAliveConnectionBreaks(t *testing.T) {
	var arrivals atomic.Int32
	base := onLoopback(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.TransferEncoding != nil || r.Header["Content-Length"] != nil {
			t.Errorf("a GET gained a body: %v %v", r.TransferEncoding, r.Header)
		}
		if r.URL.RawQuery == "break" {
			arrivals.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	bot := &http.Transport{DisableKeepAlives: true}
	send(bot, request(t.Context(), http.MethodGet, base+ticker, ""))
	got := send(bot, request(t.Context(), http.MethodGet, base+"/api/v3/depth?break", ""))
	if got.status != http.StatusBadGateway || arrivals.Load() != 1 {
		t.Errorf("after %d arrivals: %+v", arrivals.Load(), got)
	}
}
