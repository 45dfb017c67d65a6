package transport

import "context"

// p2pGuard is the hub's state for P2P ads. Its zero value is ready for use, and
// like the rest of the hub it must not point at the engine.
type p2pGuard struct{}

// beforeAdmit runs before each attempt of a P2P call. It may wait until the
// context ends, and may set the ad in c.ticket. An error ends the call unsent.
func (g *p2pGuard) beforeAdmit(wait context.Context, t *Transport, c *call) error { return nil }

// afterReply runs on each reply to a P2P call, before the engine hears of it.
func (g *p2pGuard) afterReply(t *Transport, c *call, a *answer) {}
