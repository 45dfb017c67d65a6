package catalog

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// Params are the parameters of a request, still encoded as they were sent.
// Query followed by Form is what Binance signs.
type Params struct {
	Query string
	Form  string // the body, if it is a form
}

// ParamsOf returns the parameters as Binance reads them: from the query and,
// for any method but GET, from a body that is not JSON.
func ParamsOf(method, rawQuery string, body []byte) Params {
	if method == http.MethodGet || len(body) == 0 || isJSON(body) {
		return Params{Query: rawQuery}
	}
	return Params{Query: rawQuery, Form: string(body)}
}

func isJSON(body []byte) bool {
	for _, c := range body {
		if c > ' ' {
			return c == '{' || c == '['
		}
	}
	return false
}

// Get returns a parameter's decoded value, or "" if it is absent.
func (p Params) Get(name string) string {
	value, _ := p.Lookup(name)
	return value
}

// Lookup returns a parameter's decoded value and whether it was sent. The query wins.
func (p Params) Lookup(name string) (string, bool) {
	if value, ok := lookup(p.Query, name); ok {
		return value, true
	}
	return lookup(p.Form, name)
}

func lookup(encoded, name string) (string, bool) {
	for encoded != "" {
		var pair string
		pair, encoded, _ = strings.Cut(encoded, "&")
		if key, value, _ := strings.Cut(pair, "="); unescape(key) == name {
			return unescape(value), true
		}
	}
	return "", false
}

// unescape leaves text that is wrongly encoded as it is, so that it is priced as junk.
func unescape(text string) string {
	if strings.IndexByte(text, '%') < 0 && strings.IndexByte(text, '+') < 0 {
		return text
	}
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

var signatureParam = regexp.MustCompile(`\bsignature=[^&\s"]+`)

// HideSignature blanks the signature in a query, or in any text that quotes one.
func HideSignature(text string) string {
	return signatureParam.ReplaceAllLiteralString(text, "signature=hidden")
}
