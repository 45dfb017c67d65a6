package proxy

import (
	"net/http"
	"testing"
	"time"

	"github.com/headroom/headroom/exchange/transport"
)

// answerAll has Binance give one reply to everything, and counts the POSTs.
func (r *rig) answerAll(status int, body string) (posts *int) {
	posts = new(int)
	r.upstream = roundTripper(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodPost {
			*posts++
		}
		return replying(status, body, http.Header{}), nil
	})
	return posts
}

func (r *rig) post(path, body string) answer {
	return r.do(r.Context(), http.MethodPost, path, body, "Content-Type", "application/json")
}

func TestEachAdHasItsBucket(t *testing.T) {
	withRig(t, func(r *rig) {
		r.answerAll(http.StatusOK, `{"code":"000000","data":true}`)
		update := func(ad string) time.Duration {
			return r.post("/desk/sapi/v1/c2c/ads/update", `{"advNo":"`+ad+`","price":"1"}`).took
		}
		first, other, again := update("1"), update("2"), update("1")
		if first != 0 || other != 0 || again == 0 {
			r.Errorf("an ad waited %v, another %v, and the first again %v", first, other, again)
		}
	})
}

func TestMissingAdCostsOneRequest(t *testing.T) {
	withRig(t, func(r *rig) {
		posts := r.answerAll(http.StatusNotFound, `{}`)
		const detail = "/sapi/v1/c2c/ads/getDetailByNo?adsNo=7"
		r.want(r.post(detail, ""), http.StatusNotFound, "")
		cached := r.post(detail, "")
		r.want(cached, http.StatusTooManyRequests, string(transport.GateMissingAd))
		if *posts != 1 || cached.header.Get("Retry-After") != "60" {
			r.Errorf("%d were sent, and the second got %+v", *posts, cached)
		}
	})
}

func TestEmptySearchesSlowTheSearchAlone(t *testing.T) {
	withRig(t, func(r *rig) {
		const empty = `{"code":"000000","data":[]}`
		r.answerAll(http.StatusOK, empty)
		var last answer
		for range 20 {
			if last = r.post("/bapi/c2c/v2/friendly/c2c/adv/search", `{"page":1}`); last.body != empty {
				break
			}
		}
		r.want(last, http.StatusTooManyRequests, string(transport.GateSoftLimit))
		if spot := r.get(ticker); spot.status != http.StatusOK || spot.took != 0 {
			r.Errorf("Spot got %+v", spot)
		}
	})
}
