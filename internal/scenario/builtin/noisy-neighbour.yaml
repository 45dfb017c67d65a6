version: 1
summary: Another program on the IP spends weight too
repeat: true
steps:
  - caption: One bot has the IP to itself and uses half of Spot's weight.
    for: 8s
    traffic: &bot
      - {call: GetDepth, levels: 1000, every: 1s}
      - {call: GetTicker, every: 1s}
  - caption: Another program starts. Its weight shows as outside, and room is left for it.
    for: 2m
    mock: {outside: 65}
    traffic: *bot
  - caption: The other program has stopped, and the bot gets its room back.
    for: 50s
    traffic: *bot
