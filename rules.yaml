# Headroom's rules. Every key is optional, and `headroom check` validates the file.
# A change saved here applies within a second. In the console, `w` writes your
# edits back and keeps these comments.
version: 1

# The clock that daily windows follow. Here "@0800" is 00:00 UTC.
timezone: Asia/Shanghai

# What all clients share. An environment variable of the same name in upper case wins.
# The console's Settings view lists them all.
settings:
  global_binance_rps: 5.0 # calls a second from all clients together; 0 turns it off
  # global_max_concurrent: 8
  # weight_backoff_threshold: 0.8

# A client is one bot. One that is not listed has no rules of its own.
#   mode    rate: a bucket that refills evenly; quota: a count in a fixed window
#   name    a function, a comma list that shares one counter, or "*" for all the rest
#   count   calls in a window; for a rate, "10/5" refills 10 and holds 5
#   window  500ms, 1s, 1h30m, 7d, or "@0800" to reset daily at that time
#   action  delay makes a call wait; without it the call fails at once
clients:
  default:
    rules:
      - {mode: rate, name: "GetTicker,GetDepth", count: 20, window: 1s}
      - {mode: rate, name: "CreateOrder,CancelOrder", count: 5, window: 1s, action: delay}
      - {mode: quota, name: GetRecords, count: 2000, window: "@0800"}
      - {mode: quota, name: "*", count: 60, window: 1m}

# Correct a route's weight when Binance changes it.
# weights:
#   GET /api/v3/trades: 25

# Let the proxy answer these public GETs from memory for a while.
# cache:
#   /api/v3/exchangeInfo: 60s
