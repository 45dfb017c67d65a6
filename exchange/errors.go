package exchange

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/exchange/transport"
)

// Test for these with [errors.Is].
var (
	// ErrNotSent means that the engine refused the call or that no connection could be made.
	ErrNotSent = transport.ErrNotSent
	// ErrOutcomeUnknown means that a write may have taken effect. It has not been sent again. From
	// the order functions the error is an *[UnknownOutcome].
	ErrOutcomeUnknown = transport.ErrOutcomeUnknown
	// ErrNoCredentials means that the call is on an account and the client has no key or no secret.
	ErrNoCredentials = errors.New("this call needs Options.APIKey and Options.Secret")
)

// UnknownOutcome is the error for a write on an order that may have taken effect. Look the order
// up before you send it again.
type UnknownOutcome struct {
	Order OrderRef
	cause error
}

func (e *UnknownOutcome) Error() string { return e.cause.Error() }

// Unwrap returns an error that is [ErrOutcomeUnknown].
func (e *UnknownOutcome) Unwrap() error { return e.cause }

// APIError is Binance's refusal of a request.
type APIError struct {
	Status  int    // HTTP
	Code    int    // Binance's, such as -2010; 0 if the reply has none, as a firewall's page
	Message string // it may hold control characters
}

func (e *APIError) Error() string {
	if e.Code == 0 && e.Message == "" {
		return fmt.Sprintf("Binance answered HTTP %d %s", e.Status, http.StatusText(e.Status))
	}
	return fmt.Sprintf("Binance answered HTTP %d, code %d: %.400q", e.Status, e.Code, e.Message)
}

func newAPIError(status int, body []byte) *APIError {
	reply := catalog.ReadReply(status, body)
	var halves struct {
		Data struct{ CancelResponse, NewOrderResponse struct{ Msg string } }
	}
	_ = json.Unmarshal(body, &halves) // only a cancelReplace has them
	if why := halves.Data.CancelResponse.Msg; why != "" {
		reply.Message += " The cancel failed: " + why
	}
	if why := halves.Data.NewOrderResponse.Msg; why != "" {
		reply.Message += " The new order failed: " + why
	}
	return &APIError{status, reply.Code, reply.Message}
}

var errUnreadable = errors.New("the reply cannot be read")

func unreadable(err error) error { return fmt.Errorf("%w: %w", errUnreadable, err) }

// cause takes an error of go-binance or of an http.Client, and leaves out the URL that net/http
// puts in it. Any other error from there is about a reply with status 200.
func cause(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	if err == nil || errors.Is(err, errUnreadable) {
		return err
	}
	return unreadable(err)
}

// orderError takes the cause of a failed write on an order, and gives the caller's error. A write
// whose reply cannot be read has been sent, and probably carried out.
func orderError(err error, ref OrderRef) error {
	if errors.Is(err, errUnreadable) {
		err = fmt.Errorf("%w (client order id %q): %w", ErrOutcomeUnknown, ref.ClientID, err)
	}
	if errors.Is(err, ErrOutcomeUnknown) {
		return &UnknownOutcome{ref, err}
	}
	return err
}
