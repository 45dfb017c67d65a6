package proxy

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"os"
	"slices"
	"sync"

	"github.com/headroom/headroom/exchange/transport"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/limiter"
)

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if refused := s.guard.check(r); refused != nil {
		refused.write(w)
		return
	}
	if s.options.Local != nil && (r.URL.Path == "/metrics" || r.URL.Path == "/healthz") {
		s.options.Local.ServeHTTP(w, r)
		return
	}
	s.requests.Add(1)
	client, refused := s.aim(w, r)
	if refused != nil {
		refused.write(w)
		return
	}
	w.Header()["Content-Type"] = nil // or net/http would guess one for a reply that has none
	client.forwarder.ServeHTTP(w, r)
}

// aim turns r into the request for its upstream, and returns the client that makes it. Only a
// request that is otherwise in order can use up a client's name.
func (s *Server) aim(w http.ResponseWriter, r *http.Request) (*client, *problem) {
	route, refused := parseRoute(r.URL)
	if refused != nil {
		return nil, refused
	}
	upstream := s.upstreams[route.family]
	if upstream == nil {
		return nil, refuse(http.StatusNotFound, "path", "this target has no host for /%s; name one with --upstream %s=URL", route.family, route.family.Host())
	}
	if refused := receiveBody(w, r); refused != nil {
		return nil, refused
	}
	delete(r.Header, "Upgrade") // an offer of HTTP/2 or TLS, which Java's clients make unasked
	r.URL.Scheme, r.URL.Host, r.URL.Path = upstream.Scheme, upstream.Host, upstream.Path+route.path
	return s.client(route.client)
}

// receiveBody reads the whole body first, so that a bot's fault is never taken for Binance's.
func receiveBody(w http.ResponseWriter, r *http.Request) *problem {
	if r.ContentLength == 0 {
		return nil
	}
	if r.ContentLength > maxBodyBytes {
		return tooLarge()
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	switch _, large := errors.AsType[*http.MaxBytesError](err); {
	case large:
		return tooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return tooSlow()
	case err != nil:
		return refuse(http.StatusBadRequest, "body", "the request's body is cut short or wrongly chunked")
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	r.Header.Del("Expect") // it has been met
	return nil
}

// client is one bot's way through the engine.
type client struct {
	rules     *limiter.Client
	transport http.RoundTripper
	sharing   *sharing
	forwarder httputil.ReverseProxy
}

// RoundTrip is the forwarder's transport.
func (c *client) RoundTrip(r *http.Request) (*http.Response, error) {
	if q, public := questionOf(r); public {
		return c.sharing.ask(c, q, r)
	}
	return c.transport.RoundTrip(r)
}

// clients are the names that bots have used. None is forgotten, as that would refill its rules.
type clients struct {
	mu     sync.RWMutex
	byName map[string]*client
}

func (s *Server) client(written string) (*client, *problem) {
	s.clients.mu.RLock()
	c := s.clients.byName[written]
	s.clients.mu.RUnlock()
	if c != nil {
		return c, nil
	}
	name, err := config.ParseClientName(written)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "client", "%v", err)
	}
	s.clients.mu.Lock()
	defer s.clients.mu.Unlock()
	if s.clients.byName[name] == nil {
		if len(s.clients.byName) >= config.MaxClients && !s.isConfigured(name) {
			return nil, refuse(http.StatusForbidden, "client", "client %q would be one more than the limit of %d names; use one of those, or restart Headroom", name, config.MaxClients)
		}
		s.clients.byName[name] = s.newClient(name)
	}
	return s.clients.byName[name], nil
}

// isConfigured keeps a bot that invents names from locking out those that the operator has named.
func (s *Server) isConfigured(name string) bool {
	return slices.ContainsFunc(s.options.Engine.Snapshot().Clients, func(c limiter.ClientStatus) bool { return c.Name == name })
}

func (s *Server) newClient(name string) *client {
	c := &client{
		rules:     s.options.Engine.Client(name),
		transport: transport.New(s.options.Engine, transport.Options{Client: name, PassThrough: true, Next: s.options.Next}),
		sharing:   &s.sharing,
	}
	c.forwarder = httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.Host = ""
			r.Out.URL.RawQuery = r.In.URL.RawQuery // ReverseProxy tidies a query, which would break its signature
		},
		Transport:  c,
		BufferPool: copyBuffers{},
		ErrorLog:   s.http.ErrorLog,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if errors.Is(err, transport.ErrOutcomeUnknown) {
				s.options.Log.Warn("a write got no reply", "client", name, "error", err)
			}
			problemOf(err).write(w)
		},
	}
	return c
}

// copyBuffers is an [httputil.BufferPool]. It pools arrays, since pooling a slice allocates.
type copyBuffers struct{}

type copyBuffer = [32 << 10]byte

var spareBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func (copyBuffers) Get() []byte       { return spareBuffers.Get().(*copyBuffer)[:] }
func (copyBuffers) Put(buffer []byte) { spareBuffers.Put((*copyBuffer)(buffer)) }
