package catalog

import (
	"encoding/json"
	"errors"
	"io"
	"time"
)

// intervals are the units of Binance's windows, longest first.
var intervals = []struct {
	name   string
	length time.Duration
}{{"DAY", 24 * time.Hour}, {"HOUR", time.Hour}, {"MINUTE", time.Minute}, {"SECOND", time.Second}}

// listedPools gives, for each rateLimitType of a family's exchangeInfo, a pool of that name.
var listedPools = map[Family]map[string]*Pool{
	Spot:  {"REQUEST_WEIGHT": spotWeight, "RAW_REQUESTS": spotRequests, "ORDERS": spotOrders10s},
	USDM:  {"REQUEST_WEIGHT": futuresWeight, "ORDERS": futuresOrders10},
	COINM: {"REQUEST_WEIGHT": futuresWeight, "ORDERS": futuresOrders10},
}

type rateLimit struct {
	Type     string `json:"rateLimitType"`
	Interval string `json:"interval"`
	Count    int    `json:"intervalNum"`
	Limit    int    `json:"limit"`
}

// ReadLimits returns the pools that a family's exchangeInfo reply lists, leaving
// out entries that make no sense. It stops reading after rateLimits, which
// Binance puts before the megabytes of symbols.
func ReadLimits(f Family, exchangeInfo io.Reader) ([]*Pool, error) {
	reader := json.NewDecoder(exchangeInfo)
	if first, err := reader.Token(); err != nil || first != json.Delim('{') {
		return nil, errors.New("exchangeInfo is not a JSON object")
	}
	for reader.More() {
		key, err := reader.Token()
		if err != nil {
			return nil, err
		}
		if key == "rateLimits" {
			var listed []rateLimit
			if err := reader.Decode(&listed); err != nil {
				return nil, err
			}
			return poolsOf(f, listed), nil
		}
		if err := reader.Decode(new(json.RawMessage)); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("exchangeInfo has no rateLimits")
}

func poolsOf(f Family, listed []rateLimit) []*Pool {
	const mostIntervals, highestLimit = 1000, 1_000_000_000
	var pools []*Pool
	for _, entry := range listed {
		like := listedPools[f][entry.Type]
		if like == nil || entry.Count < 1 || entry.Count > mostIntervals || entry.Limit < 1 || entry.Limit > highestLimit {
			continue
		}
		for _, interval := range intervals {
			if interval.name == entry.Interval {
				window := time.Duration(entry.Count) * interval.length
				pools = append(pools, newPool(like.Name, like.Kind, entry.Limit, window, like.Host))
			}
		}
	}
	return pools
}
