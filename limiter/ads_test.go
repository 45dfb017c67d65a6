package limiter_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/limiter"
)

func TestAdBucketsAreBoundedAndNeverDroppedWhileSpent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, _ := open(t)
		bot := engine.Client("bot")
		ad := func(no int) limiter.Call { return limiter.Call{AdCall: true, Ad: fmt.Sprint(no)} }
		for no := range 10_000 {
			if passed := drain(bot, ad(no)); passed != 1 {
				t.Fatalf("ad %d: %d calls passed a bucket of 1.5", no, passed)
			}
		}
		if _, err := within(0, bot, ad(-1)); !strings.Contains(fmt.Sprint(err), "too many ads") {
			t.Errorf("one ad too many: %v", err)
		}
		if passed := drain(bot, ad(0)); passed != 0 {
			t.Errorf("the oldest ad got %d calls afresh", passed)
		}
		time.Sleep(time.Second)
		if passed, kept := drain(bot, ad(-1)), len(engine.Snapshot().Ads); passed != 1 || kept != 1 {
			t.Errorf("once all had refilled, %d passed and %d buckets are kept", passed, kept)
		}
	})
}
