version: 1
summary: Every key of the format
repeat: true
settings:
  global_binance_rps: 20
clients:
  grid:
    rules:
      - {mode: rate, name: CreateOrder, count: 2, window: 1s, action: delay}
steps:
  - caption: A grid places orders.
    for: 10s
    traffic:
      - {client: grid, call: CreateOrder, symbol: ETH_USDT, count: 5, every: 4s}
      - {call: GetDepth, symbol: BTC_USDT.swap, levels: 500}
  - caption: The exchange fails.
    until: breaker-open
    for: 1m
    held: 1.5s
    protection: off
    repricer: on
    mock:
      fault: outage
      latency: 200ms
      skew: -2s
      outside: 30
