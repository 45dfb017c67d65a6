package exchange

import "testing"

var symbols = map[string]string{
	"BTC_USDT": "BTCUSDT", " btcusdt\n": "BTCUSDT", "BTC_USDT.swap": "BTCUSDT.swap", "1000pepeusdt.SWAP": "1000PEPEUSDT.swap",
	"BTC_USDT_260327.swap": "BTCUSDT_260327.swap", "BTCUSDT_260327.swap": "BTCUSDT_260327.swap", "币安人生_USDT": "币安人生USDT",
	"": "", ".swap": "", "BTC/USDT": "", "BTC-USDT": "", "BTC_USDT.perp": "", "BTC_": "", "BTCUSDT&side=SELL": "",
}

func TestSymbolForms(t *testing.T) {
	for text, want := range symbols {
		if got, err := parseSymbol(text); got.String() != want || (err == nil) != (want != "") {
			t.Errorf("parseSymbol(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzAPrintedSymbolReadsTheSame(f *testing.F) {
	for text := range symbols {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := parseSymbol(text)
		if err != nil {
			return
		}
		if second, err := parseSymbol(first.String()); second != first {
			t.Errorf("%q became %q, then %q: %v", text, first, second, err)
		}
	})
}
