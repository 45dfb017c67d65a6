version: 1
summary: No built-in traffic
steps:
  - caption: No built-in traffic. Every call shown comes from your own bots.
