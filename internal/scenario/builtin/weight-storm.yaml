version: 1
summary: Three bots ask for five times the weight there is
settings:
  global_binance_rps: 50
  global_max_queue: 32
steps:
  - caption: Three bots ask for five times Spot's weight while a fourth trades.
    traffic:
      - {client: scanner, call: GetTickers, every: 500ms}
      - {call: GetDepth, levels: 1000, every: 200ms}
      - {client: tape, call: GetTrades, every: 250ms}
      - {client: trader, call: CreateOrder, every: 1s}
      - {client: trader, call: CancelOrder, every: 950ms}
