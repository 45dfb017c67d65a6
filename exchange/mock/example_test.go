package mock_test

import (
	"fmt"
	"log"
	"net/http"
	"testing"
	"time"

	"github.com/headroom/headroom/exchange/mock"
)

// A caller that goes on after a 429 is banned.
func Example() {
	server := mock.New(mock.Options{BanAfter: 1})
	if err := server.Inject(mock.Fault{Kind: mock.Throttle, RetryAfter: time.Hour}); err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: server}
	for range 3 {
		response, err := client.Get(mock.URL + "/api/v3/ping")
		if err != nil {
			log.Fatal(err)
		}
		response.Body.Close()
		fmt.Println(response.StatusCode, "retry after", response.Header.Get("Retry-After"))
	}
	// Output:
	// 429 retry after 3600
	// 429 retry after 3600
	// 418 retry after 120
}

func BenchmarkRoundTrip(b *testing.B) {
	for _, target := range []string{"ticker/price?symbol=BTCUSDT", "depth?symbol=BTCUSDT", "klines?symbol=BTCUSDT&interval=1m"} {
		b.Run(target, func(b *testing.B) {
			server := mock.New(mock.Options{Limits: mock.Limits{SpotWeight: 1 << 30, SpotRequests: 1 << 30}})
			request, err := http.NewRequest(http.MethodGet, mock.URL+"/api/v3/"+target, nil)
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				response, err := server.RoundTrip(request)
				if err != nil || response.StatusCode != http.StatusOK {
					b.Fatal(response, err)
				}
				response.Body.Close()
			}
		})
	}
}
