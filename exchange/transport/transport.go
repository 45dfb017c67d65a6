// Package transport is the one path that every request takes to Binance: it is
// priced, admitted by the engine, signed, sent, and settled from its reply.
//
// A [Transport] is one client's [http.RoundTripper]. What the clients of one
// engine share is in its [Hub]. Neither needs closing.
package transport

import (
	"context"
	"net/http"
	"time"

	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

// Options configure a Transport. The zero value serves public requests.
type Options struct {
	// Client names the engine's client whose rules apply; "" is "default".
	Client string
	// APIKey and Signer sign, after its wait, each request that has a timestamp
	// or a signature, in place of those. A request that carries another API key
	// keeps its own signature: it waits only while that is fresh, and is sent once.
	APIKey string
	Signer *Signer
	// PassThrough is for a proxy. A request is sent once, as it is, after at most
	// Settings.ProxyMaxWait, and every reply is returned as it came.
	PassThrough bool
	// NoHousekeeping stops this transport from asking for Binance's time and
	// limits, except for the time when a reply calls for a sync.
	NoHousekeeping bool
	// Next sends the requests. It must not send a write twice. The default speaks
	// HTTP/1.1 and gives up on a reply that has not begun after 20 s.
	Next http.RoundTripper
}

// Transport sends one client's requests. It is safe for concurrent use.
type Transport struct {
	options Options
	engine  *limiter.Engine
	client  *limiter.Client
	hub     *Hub
	handles handles
}

// New returns a transport through the engine. It sends nothing until it is used.
func New(engine *limiter.Engine, options Options) *Transport {
	if options.Client == "" {
		options.Client = "default"
	}
	switch {
	case options.Next != nil:
	case options.PassThrough:
		options.Next = verbatimNetwork
	default:
		options.Next = network
	}
	return &Transport{options: options, engine: engine, client: engine.Client(options.Client), hub: HubOf(engine)}
}

// RoundTrip sends a request when the engine lets it. Every error is an *[Error].
// Binance's own errors come back as replies, apart from two that, unless passing
// through, become an *[Error]: a write whose outcome is unknown, and a signature
// that is still refused after a clock sync.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	c, err := t.newCall(request)
	if err != nil {
		return nil, c.notSent(err)
	}
	t.hub.creates.enter(c)
	defer t.hub.creates.leave(c)

	wait := request.Context()
	if deadline, bounded := t.waitLimit(c); bounded {
		limited := &lazyDeadline{Context: wait, deadline: deadline}
		defer limited.release()
		wait = limited
	}
	t.keepHouse(wait, c)
	a, err := t.attempt(wait, c)
	switch {
	case err != nil:
		return nil, err
	case t.options.PassThrough:
		return a.response, nil
	}
	return t.retry(c, a)
}

// waitLimit returns when the call must stop waiting, apart from its own context.
func (t *Transport) waitLimit(c *call) (deadline time.Time, bounded bool) {
	if t.options.PassThrough {
		deadline, bounded = time.Now().Add(t.engine.Settings().ProxyMaxWait), true
	}
	if c.signing == signedByCaller {
		if fresh, ok := freshUntil(c.params, t.engine.Clock()); ok && (!bounded || fresh.Before(deadline)) {
			return fresh, true
		}
	}
	return deadline, bounded
}

type functionKey struct{}

// WithFunction makes the requests of a context count under a function, whatever
// their route: a raw call is [rule.IOAPI], and a Spot stop order shares its route
// with plain orders.
func WithFunction(ctx context.Context, function rule.Function) context.Context {
	return context.WithValue(ctx, functionKey{}, function)
}
