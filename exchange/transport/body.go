package transport

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"
)

var errEncoding = errors.New("the reply's Content-Encoding cannot be read")

// peek shows read the start of a response's body, decompressed, and leaves the
// response to give the same bytes, and the same error, as if it had not.
func peek(response *http.Response, read func(io.Reader)) {
	copied := &replayed{source: response.Body}
	body := io.LimitReader(readerFunc(copied.record), maxBody)
	var err error
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "gzip":
		body, err = gzip.NewReader(body)
	case "deflate":
		body, err = zlib.NewReader(body)
	case "br", "zstd": // a bot may ask for these
		err = errEncoding
	}
	if err != nil {
		body = readerFunc(func([]byte) (int, error) { return 0, err })
	}
	read(io.LimitReader(body, maxBody))
	response.Body = copied
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// replayed is a body whose start has been read once already.
type replayed struct {
	source io.ReadCloser
	start  bytes.Buffer
	err    error // that ended the source
}

func (r *replayed) record(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.source.Read(p)
		r.start.Write(p[:n])
	}
	return n, r.err
}

func (r *replayed) Read(p []byte) (int, error) {
	switch {
	case r.start.Len() > 0:
		return r.start.Read(p)
	case r.err != nil:
		return 0, r.err
	}
	return r.source.Read(p)
}

func (r *replayed) Close() error { return r.source.Close() }
