package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/giturl"
)

// Access is what one project may reach, and with which credentials.
type Access struct {
	Project string
	// Enforced is false where the user is the operator. Any host is then
	// allowed, and the user's own logins apply.
	Enforced bool
	// Hosts holds names, with * as a wildcard and perhaps a port, and CIDR
	// ranges. A lone * is every public host, which is also what nil means.
	Hosts       []string
	Credentials []Credential
	// App is the login for the app's own repository that Argo CD offers.
	App *AppLogin
	// OwnRepository is a URL that Argo CD has just read for the app, so its server needs no entry in Hosts. Only a mirror sets it.
	OwnRepository string
	// Operator holds the sidecar's, or the user's, own settings.
	Operator Operator
}

// Scope is equal for two requests only if they may share what they download.
// No token is part of it, so a renewal leaves the caches valid.
func (a Access) Scope() string {
	if a.Hosts == nil && len(a.Credentials) == 0 && a.App == nil {
		return fmt.Sprint("anyone ", a.Enforced)
	}
	app := ""
	if a.App != nil {
		app = a.App.URL
	}
	credentials := slices.Clone(a.Credentials)
	for i := range credentials {
		credentials[i].File = "" // Replicas may keep the same credential in different places.
	}
	return digest(fmt.Appendf(nil, "%q %v %q %#v %q", a.Project, a.Enforced, a.Hosts, credentials, app))
}

// CheckHost refuses an entry of Hosts that could never match.
func CheckHost(entry string) error {
	_, notRange := netip.ParsePrefix(entry)
	if _, err := path.Match(entry, ""); notRange != nil && (err != nil || entry == "" || strings.Contains(entry, "/")) {
		return fmt.Errorf("%q is neither a host's name, such as *.example.com, nor a CIDR range", entry)
	}
	return nil
}

// Resolver finds a host's addresses. net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// reserved holds the ranges that are not public, besides those that netip knows.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("2002::/16"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// names reports whether the operator has listed the host or given a credential for it, or the host serves OwnRepository.
func (a Access) names(host, port string) bool {
	listed := slices.ContainsFunc(a.Hosts, func(entry string) bool {
		entry = strings.ToLower(entry)
		return entry != "*" && (matches(entry, host) || entry == net.JoinHostPort(host, port) || matches(entry, host+":"+port))
	})
	isHere := func(url string) bool {
		at, err := giturl.Parse(url)
		return err == nil && at.Host == host && at.Port == port
	}
	return listed || isHere(a.OwnRepository) || slices.ContainsFunc(a.Credentials, func(c Credential) bool { return isHere(c.URL) })
}

func matches(pattern, name string) bool { ok, _ := path.Match(pattern, name); return ok }

// allowed returns the host's addresses, if the project may reach all of them.
// Connections go to these very addresses, so DNS cannot change its mind.
func (f *Fetcher) allowed(ctx context.Context, host, port string) ([]netip.Addr, error) {
	a := f.Access
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	named := !a.Enforced || a.names(host, port)
	anyPublic := a.Hosts == nil || slices.Contains(a.Hosts, "*")
	var ranges []netip.Prefix
	for _, entry := range a.Hosts {
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			ranges = append(ranges, prefix)
		}
	}
	refuse := func(why string) error {
		return fmt.Errorf("%s %s; add it to the hosts of the project %q in SLIPWAY_POLICY", host, why, a.Project)
	}
	if !named && !anyPublic && len(ranges) == 0 {
		return nil, refuse("is not an allowed host")
	}
	addrs, err := f.lookup(ctx, host)
	for _, addr := range addrs {
		switch {
		case named || slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr.Unmap()) }):
		case !anyPublic:
			return nil, refuse("is not an allowed host")
		case !isPublic(addr):
			return nil, refuse("has a private address")
		}
	}
	if err != nil && !named && !anyPublic {
		return nil, refuse("is not an allowed host")
	}
	return addrs, err
}

// errNoAddress is no refusal: behind a proxy, only the proxy may know the host.
var errNoAddress = errors.New("DNS has no address")

func (f *Fetcher) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	// Other programs read 2130706433 or 0x7f.1 as an address, where DNS finds nothing.
	if last := host[strings.LastIndexByte(host, '.')+1:]; last == "" || strings.HasPrefix(last, "0x") || strings.Trim(last, "0123456789") == "" {
		return nil, fmt.Errorf("%q is not a host's name", host)
	}
	resolver := f.Resolver
	if resolver == nil {
		resolver = net.DefaultResolver
	}
	addrs, err := resolver.LookupNetIP(ctx, "ip", host)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && !dns.IsNotFound {
		return nil, transient{fmt.Errorf("%w for %s: %s", errNoAddress, host, dns.Err)}
	}
	if err != nil || len(addrs) == 0 {
		return nil, fmt.Errorf("%w for %s", errNoAddress, host)
	}
	return addrs, nil
}
