package limiter_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

// A rule lets two calls an hour pass, and refuses the third.
func Example() {
	engine, err := limiter.New(limiter.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	bot := engine.Client("grid")
	if err := bot.SetRule(rule.Rule{Names: rule.SetOf(rule.GetTicker), Count: 2, Window: rule.Every(time.Hour)}); err != nil {
		log.Fatal(err)
	}
	for range 3 {
		permit, err := bot.Admit(context.Background(), limiter.Call{Function: rule.GetTicker})
		if refusal, refused := errors.AsType[*limiter.Refusal](err); refused {
			fmt.Println("refused at gate:", refusal.Gate)
			continue
		}
		fmt.Println("admitted") // send the call here, and settle with how it went
		permit.Settle(limiter.Outcome{Result: limiter.Succeeded, Status: 200})
	}
	// Output:
	// admitted
	// admitted
	// refused at gate: rule
}
