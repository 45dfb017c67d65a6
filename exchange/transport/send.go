package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
)

// An answer is the reply to one attempt.
type answer struct {
	response       *http.Response
	sent, received time.Time
	reply          catalog.Reply
	// body is the decoded body, up to maxBody, of an error, of a P2P reply and,
	// unless passing through, of the reply to a write. The response keeps its own.
	body    []byte
	bodyErr error     // why the body could not be read to its end
	held    time.Time // the end of the hold that the reply began, if any
}

// attempt takes the call through every gate and to Binance, once. Waiting ends
// with the wait context, and sending with the request's own.
func (t *Transport) attempt(wait context.Context, c *call) (*answer, error) {
	if c.isP2P() {
		if err := t.hub.p2p.beforeAdmit(wait, t, c); err != nil {
			return nil, c.notSent(err)
		}
	}
	if err := c.overtaken(); err != nil {
		c.client.Refuse(c.ticket, limiter.GateSequence)
		return nil, c.notSent(err)
	}
	t.writeBill(c)
	permit, err := c.client.Admit(wait, c.ticket)
	if err != nil {
		return nil, c.notSent(err)
	}
	// If Next panics, the place in flight is freed; after a Settle this does nothing.
	defer permit.Settle(limiter.Outcome{Result: limiter.Abandoned})

	request, err := t.outgoing(c)
	if err != nil {
		permit.Settle(limiter.Outcome{Result: limiter.NotSent})
		return nil, c.notSent(err)
	}
	var dialing *connection
	if c.writes() || c.setsClock {
		dialing = new(connection)
		request = request.WithContext(dialing.watch(request.Context()))
	}
	a := &answer{sent: time.Now()}
	a.response, err = t.options.Next.RoundTrip(request) //nolint:bodyclose // it goes to the caller
	if err != nil {
		return nil, t.settleNoReply(c, permit, err, dialing.neverMade(err))
	}
	a.received = time.Now()
	if c.setsClock && dialing.made.Load() != nil {
		a.sent = *dialing.made.Load() // dialling is no part of the round trip
	}
	a.response.Request = c.request // not the one with our signature
	t.settle(c, permit, a)
	return a, nil
}

// outgoing returns the request to send now, or why there is none to send any more.
func (t *Transport) outgoing(c *call) (*http.Request, error) {
	if err := c.request.Context().Err(); err != nil {
		return nil, err
	}
	if err := c.overtaken(); err != nil {
		return nil, err
	}
	if t.options.PassThrough && c.request.Body == nil && !c.writes() {
		return c.request, nil
	}
	request, body := new(*c.request), c.body
	if c.signing == signedHere {
		params, err := t.options.Signer.stamp(c.params, t.timestamp())
		if err != nil {
			return nil, err
		}
		request.URL = new(*request.URL)
		request.URL.RawQuery = params.Query
		if c.params.Form != "" {
			body = []byte(params.Form)
		}
	}
	if !t.options.PassThrough && strings.HasSuffix(c.path, " ") { // go-binance's openOrderList
		request.URL = new(*request.URL)
		request.URL.Path, request.URL.RawPath = strings.TrimRight(request.URL.Path, " "), ""
	}
	request.Body, request.GetBody, request.ContentLength, request.TransferEncoding = nil, nil, int64(len(body)), nil
	if len(body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
	}
	if c.apiKey != request.Header.Get(keyHeader) {
		request.Header = cloneHeader(request.Header)
		request.Header.Set(keyHeader, c.apiKey)
	}
	if c.writes() {
		request.Header = forbidReplay(request.Header)
	}
	return request, nil
}

func cloneHeader(header http.Header) http.Header {
	if header == nil {
		return http.Header{}
	}
	return header.Clone()
}

// settleNoReply ends an attempt that got no reply, and returns the call's error.
func (t *Transport) settleNoReply(c *call, permit limiter.Permit, err error, unsent bool) error {
	outcome, fate := limiter.Outcome{Result: limiter.Failed}, errNoReply
	switch {
	case unsent:
		outcome.Refund, fate = c.price.Weight, ErrNotSent
	case c.writes():
		fate = ErrOutcomeUnknown
	}
	switch left := errors.Is(c.request.Context().Err(), context.Canceled); {
	case left && unsent:
		outcome = limiter.Outcome{Result: limiter.NotSent}
	case left:
		outcome.Result = limiter.Abandoned
	default:
		t.hub.noteNoReply(c, err)
	}
	permit.Settle(outcome)
	return c.fail(fate, catalog.Reply{}, err)
}
