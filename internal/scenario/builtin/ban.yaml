version: 1
summary: One bot with Headroom, then banned without it
settings:
  global_binance_rps: 50
steps:
  - caption: A greedy bot runs behind Headroom. It is slowed, and draws no 429.
    for: 10s
    traffic: &greedy
      - {call: GetDepth, levels: 1000, count: 2, every: 100ms}
  - caption: Protection is off. The bot draws 429s, carries on, and earns a ban.
    for: 15s
    protection: off
    traffic: *greedy
  - caption: Protection is back on. The first 418 starts a hold.
    until: hold
    for: 65s
    traffic: &calm
      - {call: GetTicker, every: 500ms}
      - {call: CreateOrder, every: 5s}
      - {call: CancelOrder, every: 4s}
  - caption: Nothing is sent until the ban ends, so it cannot grow longer.
    until: no-hold
    for: 1h
    traffic: *calm
  - caption: The ban is over, and calls flow again.
    traffic: *calm
