package proxy

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// botListener accepts connections that tell a caller whose headers come too slowly why it is cut
// off. On its own, net/http hangs up without a word.
type botListener struct{ net.Listener }

func (l botListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &botConn{Conn: conn}, nil
}

// The phases of a botConn.
const (
	betweenRequests int32 = iota
	inHeaders
	inHandler
)

type botConn struct {
	net.Conn
	phase atomic.Int32
}

// notePhase is the server's ConnState hook.
func notePhase(conn net.Conn, state http.ConnState) {
	phase := betweenRequests
	if state == http.StateActive {
		phase = inHandler
	}
	conn.(*botConn).phase.Store(phase)
}

func (c *botConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.phase.CompareAndSwap(betweenRequests, inHeaders)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) && c.phase.Load() == inHeaders {
		slow := tooSlow()
		body := slow.body()
		_ = c.SetWriteDeadline(time.Now().Add(time.Second))
		_, _ = fmt.Fprintf(c.Conn, "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n%s: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			refusedHeader, slow.gate, len(body), body)
		_ = c.Close()
	}
	return n, err
}

// CloseWrite lets net/http get a refusal through to a caller that is still sending.
func (c *botConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
