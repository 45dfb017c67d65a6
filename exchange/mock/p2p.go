package mock

// p2pMarket is the P2P side of the exchange. Server.mu guards it, and Server.p2p holds it.
type p2pMarket struct{ seed uint64 }

func newP2PMarket(seed uint64) *p2pMarket { return &p2pMarket{seed: seed} }

// routes gives the P2P routes by "METHOD /path". A JSON body is in call.body.
func (m *p2pMarket) routes() map[string]route { return nil }
