version: 1
summary: The exchange fails; the breaker opens, probes, closes
repeat: true
settings:
  global_cb_cooldown: 8s
steps:
  - caption: All is well, and the breaker is CLOSED.
    for: 5s
    traffic: &bot
      - {call: GetTicker, every: 250ms}
  - caption: Every reply is a 503. The breaker counts the failures in a row.
    until: breaker-open
    for: 20s
    mock: {fault: outage}
    traffic: *bot
  - caption: OPEN. The exchange is still down, so the first probe will fail.
    until: breaker-half-open
    for: 20s
    mock: &down {fault: outage, latency: 2s}
    traffic: *bot
  - caption: "HALF-OPEN: one probe is out, and every other call is told so."
    until: breaker-open
    for: 10s
    mock: *down
    traffic: *bot
  - caption: The probe failed, so the breaker is OPEN again. Now the exchange recovers.
    until: breaker-closed
    for: 30s
    mock: {latency: 2s}
    traffic: *bot
  - caption: This probe succeeded. The breaker is CLOSED.
    for: 10s
    traffic: *bot
