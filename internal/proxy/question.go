package proxy

import (
	"net/http"
	"strings"

	"github.com/headroom/headroom/exchange/catalog"
)

// question is everything that the reply to a public GET depends on.
type question struct {
	host, path, query string
	variant           [len(variantHeaders)]string
}

// variantHeaders choose the encoding, the unit of times or the language of a reply.
var variantHeaders = [...]string{"Accept", "Accept-Encoding", "X-Mbx-Time-Unit", "X-Mbx-Sbe", "Lang"}

// personalHeaders make a reply right for one caller alone.
var personalHeaders = [...]string{
	"X-Mbx-Apikey", "Authorization", "Cookie", "Csrftoken", "Range", "If-None-Match", "If-Modified-Since",
}

// questionOf reports whether the reply to r may be given to other callers, and to which.
func questionOf(r *http.Request) (q question, public bool) {
	if r.Method != http.MethodGet || r.ContentLength != 0 {
		return q, false
	}
	for _, name := range personalHeaders {
		if r.Header[name] != nil {
			return q, false
		}
	}
	if _, signed := (catalog.Params{Query: r.URL.RawQuery}).Lookup("signature"); signed {
		return q, false
	}
	q.host, q.query = r.URL.Host, r.URL.RawQuery
	_, q.path = catalog.SplitPath(r.URL.Path)
	for i, name := range variantHeaders {
		q.variant[i] = strings.Join(r.Header[name], ",")
	}
	return q, true
}
