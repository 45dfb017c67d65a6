version: 1
summary: Poll gently, so the gauges show the IP's real usage
steps:
  - caption: Polling a price every 5 s. The reply tells what this whole IP has used.
    traffic:
      - {client: watch, call: GetTicker, every: 5s}
      - {client: watch, call: GetTicker, symbol: BTC_USDT.swap, every: 15s}
