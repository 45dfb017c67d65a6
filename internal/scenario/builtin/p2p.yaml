version: 1
summary: A small repricer meets each P2P limit and error
settings:
  global_binance_rps: 20
  global_max_queue: 32
steps:
  - caption: A repricer follows its rivals on the mock's P2P market.
    repricer: on
