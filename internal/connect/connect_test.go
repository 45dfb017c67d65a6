package connect

import (
	"encoding/json"
	"go/parser"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func text(t *testing.T, library, address, client string) string {
	t.Helper()
	snippet, err := For(library, address, client)
	if err != nil {
		t.Fatal(err)
	}
	return snippet.Text
}

func TestEveryURLLeadsToTheProxy(t *testing.T) {
	counts := map[string]int{"ccxt": 22, "freqtrade": 22, "python-binance": 8, "go-binance": 3}
	for _, library := range Libraries() {
		urls := regexp.MustCompile(`https?://[^"]*`).FindAllString(text(t, library, "127.0.0.1:9000", "Grid"), -1)
		if len(urls) != counts[library] {
			t.Errorf("%s has %d URLs, want %d", library, len(urls), counts[library])
		}
		for _, url := range urls {
			if !strings.HasPrefix(url+"/", "http://127.0.0.1:9000/grid/") {
				t.Errorf("%s has %s", library, url)
			}
		}
	}
}

func TestSnippetsParse(t *testing.T) {
	var direct ccxtOptions
	var nested struct{ Exchange map[string]ccxtOptions }
	if err := json.Unmarshal([]byte(text(t, "ccxt", ":8787", "")), &direct); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(text(t, "freqtrade", ":8787", "")), &nested); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(nested.Exchange["ccxt_config"], direct) {
		t.Errorf("freqtrade gives ccxt %v, want %v", nested.Exchange, direct)
	}
	if _, err := parser.ParseExpr("func() {" + text(t, "go-binance", ":8787", "") + "}"); err != nil {
		t.Error(err)
	}
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for address, want := range map[string]string{
		":8787":                    "http://127.0.0.1:8787",
		"0.0.0.0:8787":             "http://127.0.0.1:8787",
		"[::]:8787":                "http://127.0.0.1:8787",
		"[::1]:8787":               "http://[::1]:8787",
		" http://localhost:8787/ ": "http://localhost:8787",
	} {
		if got, err := baseURL(address, ""); got != want || err != nil {
			t.Errorf("%q gives %q, %v", address, got, err)
		}
	}
}

func TestBadInputNamesTheCause(t *testing.T) {
	for _, c := range []struct{ library, address, client, want string }{
		{"hummingbot", ":8787", "", "choose from ccxt, freqtrade"},
		{"ccxt", "8787", "", "such as 127.0.0.1:8787"},
		{"ccxt", ":0", "", "such as 127.0.0.1:8787"},
		{"ccxt", `a"b:8787`, "", "such as 127.0.0.1:8787"},
		{"ccxt", ":8787", "my bot", "client name"},
		{"ccxt", ":8787", "api", "the proxy uses /api itself"},
	} {
		if _, err := For(c.library, c.address, c.client); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
