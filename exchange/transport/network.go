package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
)

var network, verbatimNetwork = newNetwork(false), sendsOnce{newNetwork(true)}

// newNetwork leaves HTTP/2 off, because net/http answers some of its stream
// errors by sending the request again, whatever the method.
func newNetwork(verbatim bool) *http.Transport {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: 20 * time.Second, // Binance gives up by itself after 10
		IdleConnTimeout:       50 * time.Second,
		MaxIdleConnsPerHost:   128,
		DisableCompression:    verbatim,
	}
}

// sendsOnce keeps net/http from sending a read again, unpriced, on every kept-alive
// connection in turn for as long as they break. It never repeats a request with a
// body that it cannot rewind, and an empty "identity" body adds nothing on the wire.
type sendsOnce struct{ next http.RoundTripper }

var identity = []string{"identity"}

func (s sendsOnce) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet && request.Body == nil {
		request = new(*request)
		request.Body, request.TransferEncoding = io.NopCloser(strings.NewReader("")), identity
	}
	return s.next.RoundTrip(request)
}

// forbidReplay hides from net/http the headers that would let it send a write
// again when a kept-alive connection breaks. Binance honours neither. In lower
// case they still go out.
func forbidReplay(header http.Header) http.Header {
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, ok := header[name]; ok {
			header = header.Clone()
			delete(header, name)
			header[strings.ToLower(name)] = values
		}
	}
	return header
}

// A connection records whether net/http got as far as having one for a request.
type connection struct {
	asked atomic.Bool
	made  atomic.Pointer[time.Time]
}

func (c *connection) watch(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { c.asked.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { c.made.Store(new(time.Now())) },
	})
}

// neverMade reports whether a request that failed with err surely did not leave.
// c is nil if the request was not watched.
func (c *connection) neverMade(err error) bool {
	if c != nil && c.asked.Load() {
		return c.made.Load() == nil
	}
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial"
}
