version: 1
timezone: Asia/Shanghai
settings:
  global_binance_rps: 5.0
  global_cb_cooldown: 45
clients:
  default:
    rules:
      - {mode: rate, name: "GetTicker,GetDepth", count: 20, window: 1s}
      - {mode: rate, name: "CreateOrder,CancelOrder", count: 5, window: 1s, action: delay}
      - {mode: quota, name: GetRecords, count: 2000, window: "@0800"}
      - {mode: quota, name: "*", count: 60, window: 1m}
weights:
  GET /api/v3/trades: 25
cache:
  /api/v3/exchangeInfo: 60s
