package scenario

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/headroom/headroom/exchange"
	"github.com/headroom/headroom/exchange/mock"
	"github.com/headroom/headroom/exchange/transport"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

const (
	// patience is how long a bot waits for a call, the reply included.
	patience = 10 * time.Second
	// maxPending bounds the calls that have not ended. Beyond it the bots skip a turn.
	maxPending = 2000
	burstSize  = 40
	maxLoad    = 100
)

// Stage is where scenarios are played.
type Stage struct {
	Engine *limiter.Engine
	// Account is how every bot reaches the target, each under its own name.
	Account exchange.Options
	// Mock is the built-in mock, or nil when the calls go anywhere else.
	Mock *mock.Server
}

// Player plays one scenario at a time. It is safe for concurrent use, except that Play and Stop
// must not overlap.
type Player struct {
	stage   Stage
	pending chan struct{}
	running sync.WaitGroup
	stop    context.CancelFunc

	mu          sync.Mutex
	ctx         context.Context // of the scenario; calls outlive their step, but not this
	scenario    *Scenario
	step        int
	load        float64
	loadChanged chan struct{} // closed and replaced at each change
	unprotected bool
	bots        map[string]*bot
	keyWarnings []string
}

// Status is where a Player has got to.
type Status struct {
	Scenario    *Scenario // nil before the first Play
	Step        int       // from 0
	Load        float64
	Unprotected bool
}

// NewPlayer returns a player that is silent until Play.
func NewPlayer(stage Stage) *Player {
	if stage.Mock != nil {
		Conditions{}.impose(stage.Mock, 0)
	}
	return &Player{
		stage: stage, pending: make(chan struct{}, maxPending), stop: func() {},
		load: 1, loadChanged: make(chan struct{}), bots: map[string]*bot{},
	}
}

// CanPlay says why a scenario cannot be played on this stage, if it cannot.
func (p *Player) CanPlay(s *Scenario) error {
	switch {
	case s.NeedsMock() && p.stage.Mock == nil:
		return fmt.Errorf("scenario %s places orders or steers the mock, so it runs only on the built-in mock (--mock)", s.Name)
	case s.NeedsKeys() && p.stage.Account.APIKey == "":
		return fmt.Errorf("scenario %s makes signed calls; set BINANCE_API_KEY and BINANCE_API_SECRET", s.Name)
	}
	return nil
}

// Play ends the present scenario and starts s, with protection on and the load as written.
func (p *Player) Play(s *Scenario) error {
	if err := p.CanPlay(s); err != nil {
		return err
	}
	for _, step := range s.Steps {
		for _, stream := range step.Traffic {
			if _, err := p.bot(stream.Client); err != nil {
				return err
			}
		}
	}
	p.Stop()
	if m := p.stage.Mock; m != nil && p.Status().Scenario != nil {
		p.pardon(m)
	}
	ctx, stop := context.WithCancel(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ctx, p.stop, p.scenario, p.step, p.load, p.unprotected = ctx, stop, s, 0, 1, false
	p.running.Go(func() { p.run(ctx, s) })
	return nil
}

// pardon keeps a ban or an outage of one scenario from spoiling the next.
func (p *Player) pardon(m *mock.Server) {
	m.Clear()
	for _, hold := range p.stage.Engine.Snapshot().Holds {
		p.stage.Engine.Lift(hold)
	}
	p.stage.Engine.ResetBreaker()
}

// Stop ends the traffic and waits for its calls.
func (p *Player) Stop() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.running.Wait()
}

// Status returns where the player has got to.
func (p *Player) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Status{p.scenario, p.step, p.load, p.unprotected}
}

func (p *Player) run(ctx context.Context, s *Scenario) {
	var previous Step
	for i := 0; ctx.Err() == nil; i = (i + 1) % len(s.Steps) {
		step := s.Steps[i]
		p.mu.Lock()
		if p.step = i; step.Unprotected != previous.Unprotected { // otherwise the operator's choice stands
			p.unprotected = step.Unprotected
		}
		p.mu.Unlock()
		p.playStep(ctx, step)
		previous = step
	}
}

func (p *Player) playStep(ctx context.Context, step Step) {
	if m := p.stage.Mock; m != nil {
		step.Mock.impose(m, step.For+step.Linger)
		if step.Mock.Fault != "" {
			defer m.Clear()
		}
	}
	stepCtx, end := context.WithCancel(ctx)
	defer end()
	began := p.stage.Engine.Snapshot()
	for i, stream := range step.Traffic {
		// Streams begin a little apart, so that they do not beat in unison.
		offset := min(stream.Every, time.Second) * time.Duration(i) / time.Duration(len(step.Traffic))
		p.running.Go(func() { p.flow(stepCtx, stream, offset) })
	}
	switch {
	case step.For == 0:
		<-ctx.Done()
	case step.Until == "":
		sleep(ctx, step.For)
	default:
		p.await(ctx, step, began)
	}
}

func (p *Player) await(ctx context.Context, step Step, began limiter.Snapshot) {
	for end := time.Now().Add(step.For); time.Now().Before(end) && sleep(ctx, 100*time.Millisecond); {
		if conditions[step.Until](began, p.stage.Engine.Snapshot()) {
			sleep(ctx, step.Linger)
			return
		}
	}
}

// flow makes a stream's calls until its step ends.
func (p *Player) flow(ctx context.Context, stream Stream, offset time.Duration) {
	if !sleep(ctx, offset) {
		return
	}
	var last time.Time
	for ctx.Err() == nil {
		p.mu.Lock()
		load, changed := p.load, p.loadChanged
		p.mu.Unlock()
		var due <-chan time.Time // a load of 0 never falls due
		if load > 0 {
			due = time.After(time.Until(last.Add(time.Duration(float64(stream.Every) / load))))
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case last = <-due:
			if p.fire(stream); stream.Every == 0 {
				return
			}
		}
	}
}

// fire starts a stream's calls. What becomes of them is the engine's to show.
func (p *Player) fire(stream Stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	scenarioCtx, b, unprotected := p.ctx, p.bots[stream.Client], p.unprotected
	for i := 0; i < stream.Count && scenarioCtx.Err() == nil; i++ {
		select {
		case p.pending <- struct{}{}:
		default:
			return
		}
		p.running.Go(func() {
			defer func() { <-p.pending }()
			ctx, cancel := context.WithTimeout(scenarioCtx, patience)
			defer cancel()
			if unprotected {
				callDirectly(ctx, p.stage.Mock, stream)
			} else if err := calls[stream.Call].do(ctx, b, stream); calls[stream.Call].signed() {
				p.noteKeys(err)
			}
		})
	}
}

func (p *Player) bot(name string) (*bot, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bots[name] == nil {
		options := p.stage.Account
		options.Name = name
		client, err := exchange.New(p.stage.Engine, options)
		if err != nil {
			return nil, err
		}
		p.bots[name] = &bot{Client: client}
	}
	return p.bots[name], nil
}

// noteKeys keeps the exchange's verdict on the keys, given the end of a signed call.
func (p *Player) noteKeys(err error) {
	const badKeyFormat, badKey = -2014, -2015
	answer, answered := errors.AsType[*exchange.APIError](err)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err == nil:
		p.keyWarnings = nil
	case errors.Is(err, transport.ErrBadSignature):
		p.keyWarnings = []string{"Signed calls fail: " + transport.ErrBadSignature.Error() + "."}
	case answered && (answer.Code == badKeyFormat || answer.Code == badKey):
		p.keyWarnings = []string{fmt.Sprintf("The exchange refuses BINANCE_API_KEY (%d): check that it is for this target, this IP and reading.", answer.Code)}
	}
}

// Warnings returns a sentence for as long as the exchange refuses the keys.
func (p *Player) Warnings() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.keyWarnings
}

// Burst makes many ticker calls at once, as the step's first client.
func (p *Player) Burst() (string, error) {
	status := p.Status()
	if status.Scenario == nil {
		return "", errNoTraffic
	}
	burst := Stream{Client: config.DefaultClient, Call: rule.GetTicker, Symbol: defaultSymbol, Count: burstSize}
	if traffic := status.Scenario.Steps[status.Step].Traffic; len(traffic) > 0 {
		burst.Client = traffic[0].Client
	} else if p.stage.Mock == nil {
		return "", errNoTraffic
	}
	if _, err := p.bot(burst.Client); err != nil {
		return "", err
	}
	p.fire(burst)
	return fmt.Sprintf("%s fired %d GetTicker calls at once.", burst.Client, burstSize), nil
}

var errNoTraffic = errors.New("no built-in traffic is running; play a scenario first")

// SetLoad multiplies the pace of every stream. 0 pauses them.
func (p *Player) SetLoad(load float64) (string, error) {
	if usable := load == 0 || load >= 0.01 && load <= maxLoad; !usable {
		return "", fmt.Errorf("load: %g is out of range; write 0 to pause, or 0.01 to %d, such as 2", load, maxLoad)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scenario == nil {
		return "", errNoTraffic
	}
	close(p.loadChanged)
	p.load, p.loadChanged = load, make(chan struct{})
	if load == 0 {
		return "The built-in traffic is paused.", nil
	}
	return fmt.Sprintf("The built-in traffic runs at %.3g times its pace.", load), nil
}

// Protect sends the built-in traffic through the engine, or past it straight to the mock.
func (p *Player) Protect(on bool) error {
	if p.stage.Mock == nil {
		return errors.New("protection can be switched only on the built-in mock")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scenario == nil {
		return errNoTraffic
	}
	p.unprotected = !on
	return nil
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
