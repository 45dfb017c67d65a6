version: 1
summary: The exchange's clock jumps, and signed calls follow it
repeat: true
steps:
  - caption: The two clocks agree, and signed calls pass.
    for: 5s
    traffic: &bot
      - {call: GetAccount, every: 1500ms}
      - {call: CreateOrder, every: 2s}
      - {call: CancelOrder, every: 1900ms}
  - caption: The exchange's clock falls 3 s behind. A -1021 brings a sync and a retry.
    for: 12s
    mock: {skew: -3s}
    traffic: *bot
  - caption: Now it is 8 s ahead. Timestamps and windows follow it again.
    for: 12s
    mock: {skew: 8s}
    traffic: *bot
