package exchange

import (
	"io"
	"net/http"
)

// strict stands between go-binance and the transport. It makes a refusal an *APIError, since
// go-binance's own error loses the status, and stops a request that lacks its credentials.
type strict struct {
	next              http.RoundTripper
	hasKey, hasSecret bool
}

func (s strict) RoundTrip(request *http.Request) (*http.Response, error) {
	if _, keyed := request.Header[keyHeader]; keyed && (!s.hasKey || !s.hasSecret && request.URL.Query().Has("timestamp")) {
		return nil, ErrNoCredentials
	}
	response, err := s.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status alone is an answer
	return nil, newAPIError(response.StatusCode, body)
}
