version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      # The import table. A trailing $ means that package and none below it.
      rules:
        values:
          list-mode: strict
          files: ["**/limiter/rule/*.go", "**/exchange/catalog/*.go", "!$test"]
          allow:
            - $gostd
        engine:
          list-mode: strict
          files: ["**/limiter/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/headroom/headroom/limiter/rule$
          deny:
            - {pkg: net/http, desc: the engine knows no HTTP}
        redisstore:
          list-mode: strict
          files: ["**/limiter/redisstore/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/headroom/headroom/limiter$
            - github.com/redis/go-redis/v9
        transport:
          list-mode: strict
          files: ["**/exchange/transport/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/headroom/headroom/limiter$
            - github.com/headroom/headroom/limiter/rule$
            - github.com/headroom/headroom/exchange/catalog$
            - github.com/hashicorp/golang-lru/v2
            - github.com/shopspring/decimal
        client:
          list-mode: strict
          files: ["**/exchange/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/headroom/headroom/limiter$
            - github.com/headroom/headroom/limiter/rule$
            - github.com/headroom/headroom/exchange/catalog$
            - github.com/headroom/headroom/exchange/transport$
            - github.com/adshao/go-binance/v2
            - github.com/shopspring/decimal
        p2p:
          list-mode: strict
          files: ["**/exchange/p2p/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/headroom/headroom/limiter$
            - github.com/headroom/headroom/limiter/rule$
            - github.com/headroom/headroom/exchange$
            - github.com/headroom/headroom/exchange/catalog$
            - github.com/headroom/headroom/exchange/transport$
            - github.com/shopspring/decimal
            - golang.org/x/sync
        mock: # it judges the engine, so it shares no code with it
          list-mode: strict
          files: ["**/exchange/mock/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/headroom/headroom/exchange/catalog$
            - github.com/shopspring/decimal
        ui:
          list-mode: strict
          files: ["**/ui/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/headroom/headroom/limiter$
            - github.com/headroom/headroom/limiter/rule$
            - github.com/headroom/headroom/internal/console$
            - github.com/charmbracelet/lipgloss
            - github.com/charmbracelet/x/ansi
            - github.com/muesli/termenv
        model:
          list-mode: strict
          files: ["**/model/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/headroom/headroom/limiter$
            - github.com/headroom/headroom/limiter/rule$
            - github.com/headroom/headroom/internal/console$
            - github.com/headroom/headroom/ui$
            - github.com/charmbracelet
            - github.com/muesli/termenv
  exclusions:
    presets:
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
