package app

import (
	"fmt"

	"github.com/headroom/headroom/exchange/transport"
	"github.com/headroom/headroom/internal/console"
)

func (a *App) p2pReport() console.P2P {
	s := transport.AdsOf(a.engine).Status()
	report := console.P2P{
		EmptyRun: s.EmptyRun, SearchBackoff: s.SearchBackoff,
		MissingCached: s.MissingCached, MissingHits: s.MissingHits,
		RangesCached: s.RangesCached, RangeHits: s.RangeHits,
	}
	for _, ad := range s.Ads {
		report.Ads = append(report.Ads, console.Ad{No: ad.No, State: string(ad.State), Price: ad.Price})
	}
	return report
}

func (a *App) revive(no string) (string, error) {
	if !transport.AdsOf(a.engine).Revive(no) {
		return "", fmt.Errorf("ad %.40q is neither missing nor inactive", no)
	}
	return fmt.Sprintf("Ad %s is revived: the next call for it is sent.", no), nil
}
