//go:build unix

package redisstore_test

import (
	"context"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const password = "planted-redis-secret"

func TestMain(m *testing.M) {
	logging.Disable()
	if upstream := os.Getenv(memberUpstream); upstream != "" {
		runMember(upstream, os.Getenv(memberRedis))
	}
	os.Exit(m.Run())
}

// server is a real redis-server on a free loopback port, which keeps nothing on disk.
type server struct {
	testing.TB
	address string
	client  *redis.Client
	process *exec.Cmd
}

func startRedis(tb testing.TB) *server {
	if _, err := exec.LookPath("redis-server"); err != nil && os.Getenv("CI") == "" {
		tb.Skip("redis-server is not installed")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	s := &server{TB: tb, address: free.Addr().String()}
	_ = free.Close()
	s.client = redis.NewClient(&redis.Options{Addr: s.address, Password: password})
	tb.Cleanup(func() {
		_ = s.client.Close()
		s.kill()
	})
	s.start()
	return s
}

func (s *server) url() string { return "redis://:" + password + "@" + s.address }

func (s *server) start() {
	_, port, _ := net.SplitHostPort(s.address)
	s.process = exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", s.TempDir(), "--requirepass", password)
	if err := s.process.Start(); err != nil {
		s.Fatal(err)
	}
	eventually(s, "Redis answers", func() bool { return s.client.Ping(context.Background()).Err() == nil })
}

func (s *server) kill() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
}

// freeze leaves connections open but unanswered, until the returned function is called.
func (s *server) freeze() (thaw func()) {
	_ = s.process.Process.Signal(syscall.SIGSTOP)
	return func() { _ = s.process.Process.Signal(syscall.SIGCONT) }
}

// eventually waits for what another process must bring about.
func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for giveUp := time.Now().Add(50 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(giveUp) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
