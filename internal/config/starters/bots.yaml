# Headroom's rules for several bots behind the proxy. `headroom check` validates the file,
# and a change saved here applies within a second.
#
# Binance's own limits (Spot 6000 weight a minute, futures 2400, and each account's
# order counts) are always enforced and need no entry here.
version: 1

# The clock that daily windows such as "@0000" follow.
timezone: UTC

settings:
  # Weight is the real limit. This only smooths bursts: 100 calls a second spend
  # all of Spot's weight even at 1 a call.
  global_binance_rps: 100
  global_max_concurrent: 64     # 100 calls a second at 300 ms, twice over
  global_max_queue: 512         # bots poll all their pairs at once when a candle closes
  weight_backoff_threshold: 0.9 # slow reads down past 90% of a pool
  urgent_reserve: 0.05          # the last 5% of a pool is for cancels and orders
  proxy_max_wait_sec: 5         # keep it under your bots' timeout (ccxt: 10 s)

# A bot is named by its URL: http://127.0.0.1:8787/grid/api/v3/... is the client "grid".
# One that is not listed has no rules of its own and takes turns with the rest.
clients:
  default: # bots with no name in their URL
    rules:
      # Binance allows an account 100 Spot orders in 10 s: spread them out.
      # Cancels have no rule, so nothing here ever holds one back.
      - {mode: rate, name: CreateOrder, count: "100/50", window: 10s, action: delay}

  # Keep a download of history from crowding out the bots that trade:
  # backtest:
  #   rules:
  #     - {mode: rate, name: "GetRecords,GetTrades", count: 10, window: 1s, action: delay}

# Every bot loads the markets when it starts. One copy serves them all.
cache:
  /api/v3/exchangeInfo: 60s
  /fapi/v1/exchangeInfo: 60s
  /dapi/v1/exchangeInfo: 60s

# Correct a route's weight when Binance changes it.
# weights:
#   GET /api/v3/trades: 25
