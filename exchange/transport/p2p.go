package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

const decimalText = `\d{1,20}(?:\.\d{1,20})?`

var (
	adNumber  = regexp.MustCompile(`^[\w-]{1,64}$`)
	priceText = regexp.MustCompile(`^` + decimalText + `$`)
	// rangeText leaves alone percentages and numbers with commas, which could be misread.
	rangeText = regexp.MustCompile(`(?i)limited range\D{0,20}?(` + decimalText + `)\s*(?:~|-|to)\s*(` + decimalText + `)(?:$|[^\d,.%]|[,.]\D|[,.]$)`)
)

// CheckAdNumber returns an error for text that cannot be an ad's number.
func CheckAdNumber(no string) error {
	if !adNumber.MatchString(no) {
		return fmt.Errorf("%.70q is not an ad's number; write one such as 11523049012345678900", no)
	}
	return nil
}

// A scalar is the text of a JSON string or number. Bots and Binance write ad
// numbers, prices and pages either way.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if string(text) != "null" {
		*s = scalar(strings.Trim(string(text), `"`))
	}
	return nil
}

// adNumber returns s, or "" if it is nothing like an ad's number.
func (s scalar) adNumber() string {
	if !adNumber.MatchString(string(s)) {
		return ""
	}
	return string(s)
}

// A shownAd is what a request or a reply says of an ad.
type shownAd struct {
	No     scalar `json:"advNo"`
	Price  scalar `json:"price"`
	Status scalar `json:"advStatus"`
}

func (ad shownAd) teach(r *adRecord) {
	if priceText.MatchString(string(ad.Price)) {
		r.price = string(ad.Price)
	}
	if ad.Status != "" {
		r.setOnline(ad.Status == "1")
	}
}

// An adRequest is the part of a P2P request that the guards need.
type adRequest struct {
	shownAd
	OtherNo scalar   `json:"adsNo"`
	Numbers []scalar `json:"advNos"`
	Page    scalar   `json:"page"`
}

func readAdRequest(c *call) adRequest {
	var r adRequest
	_ = json.Unmarshal(c.body, &r) // Binance is the judge of a bad body; here it names no ad
	return r
}

// ad returns the one ad that the request is about, or "" for none or several.
func (r adRequest) ad(params catalog.Params) string {
	candidates := []scalar{scalar(params.Get("advNo")), scalar(params.Get("adsNo")), r.No, r.OtherNo}
	if len(r.Numbers) == 1 {
		candidates = append(candidates, r.Numbers[0])
	}
	for _, candidate := range candidates {
		if no := candidate.adNumber(); no != "" {
			return no
		}
	}
	return ""
}

func (r adRequest) firstPage() bool {
	page, _ := strconv.Atoi(string(r.Page))
	return page <= 1
}

// beforeAdmit runs before each attempt of a P2P call. An error ends the call unsent.
func (g *p2pGuard) beforeAdmit(wait context.Context, t *Transport, c *call) error {
	var refusal *limiter.Refusal
	// The route decides, since a raw call counts under another function.
	switch functions[c.price.Function] {
	case rule.SearchAds:
		refusal = g.search.wait(wait, t.engine)
	case rule.ListAds:
		c.ticket.AdCall = true
	case rule.GetAd, rule.UpdateAd, rule.SetAdStatus:
		c.ticket.AdCall, c.ticket.Ad = true, readAdRequest(c).ad(c.params)
		refusal = t.ads().refusal(c.ticket.Ad)
	}
	if refusal == nil {
		return nil
	}
	c.client.Refuse(c.ticket, refusal.Gate)
	return refusal
}

// afterReply runs on each reply to a P2P call, before the engine hears of it.
func (g *p2pGuard) afterReply(t *Transport, c *call, a *answer) {
	function := functions[c.price.Function]
	succeeded := a.reply.Status == http.StatusOK && a.reply.Code == 0
	switch {
	case succeeded && function == rule.SearchAds:
		switch rows, ok := dataOf[[]struct{}](a.body); {
		// Without its rows in sight, a run could begin on short, plain replies and never end.
		case len(rows) > 0, errors.Is(a.bodyErr, errEncoding):
			g.search.rows()
		case ok && readAdRequest(c).firstPage():
			g.search.empty(a.sent, t.engine.Settings().EmptyThreshold)
		}
	case succeeded && function == rule.ListAds:
		rows, _ := dataOf[[]shownAd](a.body)
		t.ads().listed(rows)
	case succeeded:
		t.ads().learnFromSuccess(c, a.body)
	case c.ticket.Ad != "":
		t.ads().learnFromError(c.ticket.Ad, a.reply)
	}
}

// dataOf returns the data of a reply that reports success, and false if there is none of that type.
func dataOf[T any](body []byte) (data T, ok bool) {
	reply := struct {
		Code    scalar
		Success bool
		Data    *T
	}{Success: true}
	err := json.Unmarshal(body, &reply)
	if code, codeErr := strconv.Atoi(string(reply.Code)); err != nil || codeErr != nil || code != 0 || !reply.Success || reply.Data == nil {
		return data, false
	}
	return *reply.Data, true
}

// learnFromSuccess takes only what the reply confirms, so that a malformed one changes no ad.
func (a Ads) learnFromSuccess(c *call, body []byte) {
	no := c.ticket.Ad
	switch functions[c.price.Function] {
	case rule.GetAd:
		if ad, _ := dataOf[shownAd](body); no != "" && string(ad.No) == no {
			a.found(no, ad.teach)
		}
	case rule.UpdateAd:
		if done, _ := dataOf[bool](body); done && no != "" {
			a.found(no, func(r *adRecord) {
				if r.refused {
					r.setOnline(true)
				}
				readAdRequest(c).teach(r)
			})
		}
	case rule.SetAdStatus:
		a.learnFromStatusChange(readAdRequest(c), body)
	}
}

func (a Ads) learnFromStatusChange(request adRequest, body []byte) {
	result, _ := dataOf[struct {
		Status   bool
		FailList []struct{ AdvNo, ErrorCode scalar }
	}](body)
	for _, failure := range result.FailList {
		code, _ := strconv.Atoi(string(failure.ErrorCode))
		if no := failure.AdvNo.adNumber(); no != "" {
			a.learnFromError(no, catalog.Reply{Code: code})
		}
	}
	for _, number := range request.Numbers {
		if no := number.adNumber(); no != "" && result.Status && len(result.FailList) == 0 {
			a.found(no, request.teach)
		}
	}
}

// learnFromError reads the errors that speak of the ad. Others, such as a 429
// or a bad signature, neither add to a run of 404s nor end it.
func (a Ads) learnFromError(no string, reply catalog.Reply) {
	allowed, limited := ParsePriceRange(reply.Message)
	switch category := reply.Category(); {
	case reply.Status == http.StatusNotFound:
		a.missed(no)
	case category == catalog.AdOffline:
		a.found(no, func(r *adRecord) { r.offline, r.refused = true, true })
	case category == catalog.RetryWithVolumeSync, category == catalog.SpecialHandler:
		a.found(no, func(*adRecord) {})
	case limited:
		a.found(no, func(r *adRecord) { r.allowed, r.allowedAt = allowed, time.Now() })
	}
}

// ParsePriceRange reads the range in a message such as "Fixed price must fall
// within the limited range of: 122.48~132.27".
func ParsePriceRange(message string) (PriceRange, bool) {
	match := rangeText.FindStringSubmatch(message)
	if match == nil {
		return PriceRange{}, false
	}
	r := PriceRange{decimal.RequireFromString(match[1]), decimal.RequireFromString(match[2])}
	if r.Low.IsZero() || r.Low.GreaterThan(r.High) {
		return PriceRange{}, false
	}
	return r, true
}
