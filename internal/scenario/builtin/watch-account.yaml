version: 1
summary: Poll gently, and read the account now and then
steps:
  - caption: Polling a price every 5 s and the account every 30 s. No order is placed.
    traffic:
      - {client: watch, call: GetTicker, every: 5s}
      - {client: watch, call: GetTicker, symbol: BTC_USDT.swap, every: 15s}
      - {client: watch, call: GetAccount, every: 30s}
