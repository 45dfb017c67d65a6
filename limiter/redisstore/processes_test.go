//go:build unix

package redisstore_test

import (
	"context"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/headroom/headroom/exchange/mock"
	"github.com/headroom/headroom/exchange/transport"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/redisstore"
)

// With these variables set, the test binary is a bot instead.
const memberUpstream, memberRedis = "TEST_MEMBER_UPSTREAM", "TEST_MEMBER_REDIS"

// runMember polls as fast as it may, from the first byte of its input until the end of it.
func runMember(upstream, redis string) {
	settings := limiter.Defaults()
	settings.GlobalRPS, settings.BackoffThreshold = 0, 1
	engine, _ := limiter.New(settings)
	if _, err := redisstore.Join(context.Background(), engine, redisstore.Options{URL: redis, Target: "mock"}); err != nil {
		log.Fatal(err)
	}
	_, _ = os.Stdin.Read(make([]byte, 1))
	client := transport.New(engine, transport.Options{}).HTTPClient()
	for worker := range 8 {
		go func() {
			for {
				reply, err := client.Get(upstream + "/api/v3/depth?symbol=BTCUSDT&limit=" + []string{"5", "5", "5", "101"}[worker%4])
				if err != nil {
					time.Sleep(10 * time.Millisecond)
					continue
				}
				_, _ = io.Copy(io.Discard, reply.Body)
				_ = reply.Body.Close()
			}
		}()
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

// fleet is three processes that saturate one mock.
type fleet struct {
	*server
	binance *mock.Server
	members []*exec.Cmd
}

// startFleet starts the traffic with that much of the mock's minute left.
func startFleet(t *testing.T, left time.Duration) *fleet {
	f := &fleet{server: startRedis(t), binance: mock.New(mock.Options{Latency: mock.Latency{Min: 20 * time.Millisecond, Max: 150 * time.Millisecond}})}
	upstream := httptest.NewServer(f.binance)
	t.Cleanup(upstream.Close)
	var inputs []io.Writer
	for range 3 {
		member := exec.Command(os.Args[0])
		member.Env, member.Stderr = append(os.Environ(), memberUpstream+"="+upstream.URL, memberRedis+"="+f.url()), os.Stderr
		input, _ := member.StdinPipe()
		if err := member.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_ = member.Process.Kill()
			_ = member.Wait()
		})
		f.members, inputs = append(f.members, member), append(inputs, input)
	}
	eventually(t, "all have joined", func() bool { return f.client.HLen(t.Context(), "headroom:v1:mock:members").Val() == 3 })
	f.binance.SetSkew(time.Until(time.Now().Truncate(time.Minute).Add(2*time.Minute - left)))
	for _, input := range inputs {
		_, _ = input.Write([]byte{1})
	}
	return f
}

func (f *fleet) minute() mock.Window {
	minutes := f.binance.Stats().Spot
	return minutes[len(minutes)-1]
}

func (f *fleet) reaches(weight int) {
	f.Helper()
	eventually(f, "the weight is used", func() bool { return f.minute().Used >= weight })
}

// endsUnthrottled waits for 90% of the budget to be used and for the traffic to stop.
func (f *fleet) endsUnthrottled() {
	f.Helper()
	f.reaches(5400)
	for before := 0; before != f.minute().Used; time.Sleep(time.Second) {
		before = f.minute().Used
	}
	stats := f.binance.Stats()
	f.Logf("used %d of %d", f.minute().Used, f.minute().Limit)
	if stats.Throttled+stats.Banned > 0 {
		f.Errorf("%d replies were 429 and %d were 418; minutes: %+v", stats.Throttled, stats.Banned, stats.Spot)
	}
}

func TestThreeProcessesShareOneBudget(t *testing.T) {
	t.Run("across the edge of a window", func(t *testing.T) {
		f := startFleet(t, 2*time.Second)
		first := f.minute().Start
		eventually(t, "the window turns", func() bool { return f.minute().Start.After(first) })
		f.endsUnthrottled()
	})
	t.Run("when Redis is killed and restarted", func(t *testing.T) {
		f := startFleet(t, time.Minute)
		f.reaches(1500)
		f.kill()
		f.reaches(3000)
		f.start()
		f.endsUnthrottled()
	})
	t.Run("when Redis stays down", func(t *testing.T) {
		f := startFleet(t, time.Minute)
		f.reaches(1500)
		f.kill()
		f.endsUnthrottled()
	})
	t.Run("when a member is killed", func(t *testing.T) {
		f := startFleet(t, time.Minute)
		f.reaches(1500)
		_ = f.members[0].Process.Kill()
		f.endsUnthrottled()
	})
}
