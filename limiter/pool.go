package limiter

// Pool is one counter that Binance keeps.
type Pool struct{}
