package proxy

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/headroom/headroom/exchange/mock"
	"github.com/headroom/headroom/limiter"
)

func TestDrainOutlastsAnOrderThatIsSentAtTheEndOfItsWait(t *testing.T) {
	withRig(t, func(r *rig) {
		r.change(func(s *limiter.Settings) { s.ProxyMaxWait = 30 * time.Second })
		r.setRule("default", "rate CreateOrder 1 29s delay")
		r.want(r.placeOrder(order), http.StatusOK, "")
		r.binance.SetLatency(mock.Latency{Min: 10 * time.Second, Max: 10 * time.Second})
		waiting := later(func() answer { return r.placeOrder(order + "&recvWindow=60000") })

		ctx, cancel := context.WithTimeout(r.Context(), r.proxy.DrainTime())
		defer cancel()
		if err := r.proxy.Shutdown(ctx); err != nil {
			r.Error(err)
		}
		r.want(<-waiting, http.StatusOK, "")
	})
}
