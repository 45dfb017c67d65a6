//go:build unix

package redisstore_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/headroom/headroom/limiter"
)

// BenchmarkAdmission takes turns between a shared admission, with its settling,
// and the least script that counts in a window, so that both meet the same noise.
func BenchmarkAdmission(b *testing.B) {
	server := startRedis(b)
	m := server.join("a", "", realTime)
	wide := m.weight.Spec()
	wide.Limit = 1e9
	m.engine.SetLimit(wide)
	bare := redis.NewScript(`
		local used = redis.call('INCRBY', KEYS[1], ARGV[1])
		if used == 1 then redis.call('EXPIRE', KEYS[1], 60) end
		return used`)
	call, keys := m.read(1), []string{"bare"}

	var inScript, inAdmission time.Duration
	for b.Loop() {
		start := time.Now()
		if err := bare.Run(b.Context(), server.client, keys, 1).Err(); err != nil {
			b.Fatal(err)
		}
		middle := time.Now()
		permit, err := m.client.Admit(b.Context(), call)
		if err != nil {
			b.Fatal(err)
		}
		permit.Settle(limiter.Outcome{})
		inScript, inAdmission = inScript+middle.Sub(start), inAdmission+time.Since(middle)
	}
	if m.cluster().Degraded {
		b.Fatal("admissions did not reach Redis")
	}
	b.ReportMetric(float64(inScript)/float64(b.N), "script-ns")
	b.ReportMetric(float64(inAdmission)/float64(b.N), "admission-ns")
	b.ReportMetric(float64(inAdmission)/float64(inScript), "ratio")
}

// BenchmarkHold times a hold's way from one member to another.
func BenchmarkHold(b *testing.B) {
	server := startRedis(b)
	from, to := server.join("a", "", realTime), server.join("b", "", realTime)
	var longest time.Duration
	for extra := time.Hour; b.Loop(); extra += time.Hour {
		start := time.Now()
		from.engine.Hold(limiter.Hold{Kind: limiter.HoldBan, Host: "api", Until: start.Add(extra)})
		eventually(b, "the hold arrives", func() bool {
			holds := to.engine.State().Holds
			return len(holds) > 0 && time.Until(holds[0].Until) > extra-time.Minute
		})
		longest = max(longest, time.Since(start))
	}
	b.ReportMetric(float64(longest.Milliseconds()), "longest-ms")
}
