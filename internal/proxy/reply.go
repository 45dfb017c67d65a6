package proxy

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"
)

// maxSharedBytes is the largest body that is held in memory to be shared.
const maxSharedBytes = 32 << 20

// reply is a whole reply that many callers may read. It never changes.
type reply struct {
	status int
	header http.Header
	body   []byte
	at     time.Time
}

// capture reads a response to its end. If it is too large to share, capture returns no reply and
// leaves the response to be read from its start.
func capture(response *http.Response) (*reply, error) {
	var body []byte
	var err error
	switch size := response.ContentLength; {
	case size > maxSharedBytes:
		return nil, nil
	case size > 0:
		body = make([]byte, size)
		_, err = io.ReadFull(response.Body, body)
	default:
		body, err = io.ReadAll(io.LimitReader(response.Body, maxSharedBytes+1))
	}
	if len(body) > maxSharedBytes {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(body), response.Body), response.Body}
		return nil, nil
	}
	_ = response.Body.Close()
	if err != nil {
		return nil, fmt.Errorf("the reply was cut short: %w", err)
	}
	return &reply{response.StatusCode, response.Header, body, time.Now()}, nil
}

// response returns a copy that ReverseProxy may change.
func (r *reply) response() *http.Response {
	header := make(http.Header, len(r.header)+2)
	maps.Copy(header, r.header) // ReverseProxy deletes and copies values, but never alters one
	return &http.Response{
		StatusCode: r.status, Header: header,
		Body: io.NopCloser(bytes.NewReader(r.body)), ContentLength: int64(len(r.body)),
	}
}
