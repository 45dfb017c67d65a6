version: 1
summary: One burst, refused by one rule and delayed by another
repeat: true
settings:
  global_binance_rps: 50
  global_max_concurrent: 32
clients:
  hasty:
    rules:
      - {mode: rate, name: GetTicker, count: 5/10, window: 1s}
  patient:
    rules:
      - {mode: rate, name: GetTicker, count: 5/10, window: 1s, action: delay}
steps:
  - caption: hasty sends 30 calls at once. Its bucket holds 10, and the rest are refused.
    for: 5s
    traffic:
      - {client: hasty, call: GetTicker, count: 30}
  - caption: patient sends the same 30. Its rule says delay, so all go out, 5 a second.
    for: 7s
    traffic:
      - {client: patient, call: GetTicker, count: 30}
