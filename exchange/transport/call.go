package transport

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

const (
	keyHeader = "X-Mbx-Apikey"
	// maxBody, in bytes, bounds a request's body and what is read of a reply's.
	maxBody = 1 << 20
)

var errBodyTooLarge = errors.New("the request's body is over 1 MiB")

// signing says who signs a request.
type signing uint8

const (
	unsigned signing = iota
	signedHere
	signedByCaller
)

// A call is one request, over all its attempts.
type call struct {
	request *http.Request // the caller's; its body has been read and closed
	body    []byte
	// base and path are the URL's path, cut where Binance's own part begins.
	base, path string
	params     catalog.Params
	price      catalog.Price
	signing    signing
	apiKey     string
	orderIDs   []string
	setsClock  bool // it is the transport's own request for the time

	client *limiter.Client
	ticket limiter.Call // what the engine is asked
	bill   bill
	// detoured is set once the call has waited outside the engine, where the
	// engine cannot keep a cancel behind it.
	detoured  bool
	cancelled atomic.Bool // a cancel for this create has come since it began
}

var functions = func() map[string]rule.Function {
	byName := map[string]rule.Function{}
	for f := range rule.Function(rule.NumFunctions) {
		byName[f.String()] = f
	}
	return byName
}()

var classes = [...]limiter.Class{
	catalog.Place: limiter.ClassOrder, catalog.Amend: limiter.ClassOrder, catalog.Replace: limiter.ClassOrder,
	catalog.Cancel: limiter.ClassCancel, catalog.CancelAll: limiter.ClassCancel,
}

// newCall reads and prices a request. It returns a call even with an error.
func (t *Transport) newCall(request *http.Request) (*call, error) {
	c := &call{request: request, client: t.client, apiKey: request.Header.Get(keyHeader)}
	method := request.Method
	if method == "" {
		method = http.MethodGet
	}
	var err error
	c.body, err = readBody(request)
	c.base, c.path = catalog.SplitPath(request.URL.Path)
	c.params = catalog.ParamsOf(method, request.URL.RawQuery, c.body)
	c.price = t.hub.Quote(method, c.path, c.params)

	function, named := request.Context().Value(functionKey{}).(rule.Function)
	if !named {
		function = functions[c.price.Function]
	}
	c.ticket = limiter.Call{Function: function, Class: classes[c.price.Action], Route: c.price.Label}
	t.chooseCredentials(c)
	if c.ticket.Class != limiter.ClassRead {
		t.identifyOrders(c)
	}
	return c, err
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil || request.Body == http.NoBody {
		return nil, nil
	}
	defer request.Body.Close()
	body, err := io.ReadAll(io.LimitReader(request.Body, maxBody+1))
	if len(body) > maxBody {
		return nil, errBodyTooLarge
	}
	return body, err
}

// chooseCredentials decides whose key and signature the request will carry. The
// transport's own go only where the caller asks for them, on a path of Binance's.
func (t *Transport) chooseCredentials(c *call) {
	_, signed := c.params.Lookup("signature")
	if signed {
		c.signing = signedByCaller
	}
	if t.options.PassThrough || c.apiKey != "" && c.apiKey != t.options.APIKey {
		return
	}
	if family, ok := catalog.FamilyOf(c.path); !ok || family == catalog.P2P {
		return
	}
	if _, stamped := c.params.Lookup("timestamp"); t.options.Signer != nil && (signed || stamped) {
		c.signing = signedHere
	}
	if _, blankKey := c.request.Header[keyHeader]; blankKey || c.signing == signedHere {
		c.apiKey = t.options.APIKey
	}
}

func (c *call) writes() bool { return c.price.Action != catalog.Read }

func (c *call) isP2P() bool {
	return c.price.Family == catalog.P2P || strings.HasPrefix(c.path, "/sapi/v1/c2c/")
}

func (c *call) isExchangeInfo() bool { return c.path == chorePaths[c.price.Family].limits }
