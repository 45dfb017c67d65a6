package proxy

import (
	"net/http"
	"testing"

	"github.com/headroom/headroom/exchange/mock"
)

func TestRetryAfterOfARuleCoversAHoldThatLastsLonger(t *testing.T) {
	withRig(t, func(r *rig) {
		r.setRule("default", "rate GetTicker 1 3s")
		check(r.binance.Inject(mock.Fault{Kind: mock.Firewall, Count: 1}))
		r.want(r.get(ticker), http.StatusForbidden, "")
		refused := r.get(ticker)
		r.want(refused, http.StatusTooManyRequests, "rule")
		if after := refused.header.Get("Retry-After"); after != "300" {
			r.Errorf("Retry-After is %s in a hold of 300 s", after)
		}
	})
}
