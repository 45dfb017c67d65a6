package proxy

import (
	"net/http"
	"testing"
)

func TestOfferOfAnotherProtocolIsIgnored(t *testing.T) {
	withRig(t, func(r *rig) {
		r.upstream = roundTripper(func(request *http.Request) (*http.Response, error) {
			for _, name := range []string{"Connection", "Upgrade", "HTTP2-Settings"} {
				if request.Header.Get(name) != "" {
					r.Errorf("Binance saw %s", name)
				}
			}
			return r.binance.RoundTrip(request)
		})
		r.want(r.get(ticker, "Connection", "Upgrade, HTTP2-Settings", "Upgrade", "h2c", "HTTP2-Settings", "AAEAAEAA"), http.StatusOK, "")
		r.want(r.get(ticker, "Connection", "Upgrade", "Upgrade", "TLS/1.2"), http.StatusOK, "")
		r.want(r.get(ticker, "Connection", "Upgrade", "Upgrade", "WebSocket"), http.StatusBadRequest, "path")
	})
}

func TestPageThatSendsNoOriginIsKnownByItsBrowser(t *testing.T) {
	withRig(t, func(r *rig) {
		const browser = "Mozilla/5.0 (X11; Linux x86_64)"
		r.want(r.get(ticker, "Host", "192.0.2.1:8787", "User-Agent", browser, "Accept-Language", "en"), http.StatusForbidden, "web-page")
		r.wantSent(tickerRoute, 0)
		r.want(r.get(ticker, "User-Agent", browser, "Accept-Language", "*", "Sec-Fetch-Mode", "cors"), http.StatusOK, "") // Node
		r.want(r.get(ticker, "User-Agent", "bot/1", "Accept-Language", "en"), http.StatusOK, "")
	})
}

func TestNamesOnAHomeNetworkOrInAClusterAreServed(t *testing.T) {
	withRig(t, func(r *rig) {
		for _, host := range []string{"pi.lan", "pi.home.arpa", "headroom.bots.svc"} {
			r.want(r.get(ticker, "Host", host+":8787"), http.StatusOK, "")
			r.want(r.get(ticker, "Host", host+".example:8787"), http.StatusForbidden, "web-page")
		}
	})
}
