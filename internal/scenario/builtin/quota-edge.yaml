version: 1
summary: A quota comes back all at once, a rate little by little
settings:
  global_binance_rps: 20
clients:
  by-quota:
    rules:
      - {mode: quota, name: GetTicker, count: 20, window: 10s}
  by-rate:
    rules:
      - {mode: rate, name: GetTicker, count: 20, window: 10s}
steps:
  - caption: Both have 20 calls in 10 s. The quota returns at the edge, the rate evenly.
    traffic:
      - {client: by-quota, call: GetTicker, every: 200ms}
      - {client: by-rate, call: GetTicker, every: 200ms}
