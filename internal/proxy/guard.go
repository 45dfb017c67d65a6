package proxy

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// guard decides who may use the listener at all.
type guard struct {
	allowed  []netip.Prefix // besides loopback
	hostname string         // that the listener was given, in lower case
}

// parseAllowed reads networks such as 10.0.0.0/24, and single addresses.
func parseAllowed(texts []string) ([]netip.Prefix, error) {
	var allowed []netip.Prefix
	for _, text := range texts {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if address, notSingle := netip.ParseAddr(text); notSingle == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--allow %.60q: write a network such as 192.168.1.0/24, or one address", text)
		}
		allowed = append(allowed, network)
	}
	return allowed, nil
}

func (g guard) check(r *http.Request) *problem {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the zero address is in no network
	address := peer.Addr().Unmap().WithZone("")
	if !address.IsLoopback() && !slices.ContainsFunc(g.allowed, func(p netip.Prefix) bool { return p.Contains(address) }) {
		return refuse(http.StatusForbidden, "address", "%s is outside the networks given with --allow", address)
	}
	if r.URL.Host != "" || r.Method == http.MethodConnect || wantsWebSocket(r.Header) {
		return refuse(http.StatusBadRequest, "path", "Headroom is a base URL for REST calls, not an HTTP proxy, and carries no WebSocket; see `headroom connect`")
	}
	if header := webPageHeader(r.Header); header != "" {
		return refuse(http.StatusForbidden, "web-page", "the %s header marks this request as a web page's; a bot must not send it", header)
	}
	if !g.isOwnName(r.Host) {
		return refuse(http.StatusForbidden, "web-page", "a web page could be using the host name %.80q; call the proxy by its IP address, or give that name to --listen", r.Host)
	}
	return nil
}

func wantsWebSocket(h http.Header) bool {
	return slices.ContainsFunc(h["Upgrade"], func(offer string) bool { return strings.Contains(strings.ToLower(offer), "websocket") })
}

// webPageHeader names a header that a browser adds on behalf of a page. Sec-Fetch-Mode is not one,
// since Node sends it too, and a site of "none" is an address that the user typed.
//
// To a plain address other than loopback a browser sends no Sec-Fetch headers, and a page can
// withhold the other two. The browser's language, which it cannot, is then the only mark.
func webPageHeader(h http.Header) string {
	switch site := h["Sec-Fetch-Site"]; {
	case h["Origin"] != nil:
		return "Origin"
	case h["Referer"] != nil:
		return "Referer"
	case len(site) > 0 && site[0] != "none":
		return "Sec-Fetch-Site"
	case h["Accept-Language"] != nil && h["Sec-Fetch-Mode"] == nil && strings.HasPrefix(h.Get("User-Agent"), "Mozilla/"):
		return "Accept-Language"
	}
	return ""
}

// isOwnName stops DNS rebinding, in which a page reaches the proxy under the page's own name and so
// sends no Origin. That takes a name which can be registered: not an address, a single label such
// as a container's name, or a name in a private domain.
func (g guard) isOwnName(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return true
	}
	host = strings.ToLower(host)
	return !strings.Contains(host, ".") || host == g.hostname ||
		slices.ContainsFunc(privateDomains, func(domain string) bool { return strings.HasSuffix(host, domain) })
}

var privateDomains = []string{".localhost", ".local", ".internal", ".lan", ".home.arpa", ".svc"}
