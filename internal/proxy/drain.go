package proxy

import "time"

const (
	// longestRecvWindow bounds the wait of a signed request, and so of every order.
	longestRecvWindow = time.Minute
	// replyTime is as long as the transport waits for a reply.
	replyTime = 20 * time.Second
)

// DrainTime is how long Shutdown must be given so that an order which is sent at the very end of
// its wait still gets its reply.
func (s *Server) DrainTime() time.Duration {
	return min(s.options.Engine.Settings().ProxyMaxWait, longestRecvWindow) + replyTime
}
