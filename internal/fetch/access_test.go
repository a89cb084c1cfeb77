package fetch

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/giturl"
)

// fakeDNS answers from a table. No test here connects to what it resolves.
type fakeDNS map[string]string

func (f fakeDNS) LookupNetIP(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
	for _, text := range strings.Fields(f[host]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	if addrs == nil {
		err = &net.DNSError{Name: host, IsNotFound: true}
	}
	return addrs, err
}

func TestHostsAreJudgedByTheirAddresses(t *testing.T) {
	dns := fakeDNS{
		"public.test": "203.0.113.1 2001:db8::1", "mixed.test": "203.0.113.1 10.0.0.1", "git.corp.test": "10.1.2.3", "loop.test": "127.0.0.2",
		"link.test": "169.254.1.1", "link6.test": "fe80::1", "mapped.test": "::ffff:192.168.0.1", "nat64.test": "64:ff9b::a00:1",
		"carrier.test": "100.64.0.1", "unique.test": "fd00::1", "any.test": "0.0.0.0",
	}
	for _, c := range []struct{ entries, allowed string }{
		{"", "public.test"},
		{"*", "public.test"},
		{"*.corp.test", "git.corp.test"},
		{"* LOOP.test", "public.test loop.test"},
		{"loop.test:8443 link.test:443", "link.test"},
		{"10.1.0.0/16", "git.corp.test"},
		{"* 10.0.0.0/8", "public.test mixed.test git.corp.test"},
	} {
		f := &Fetcher{Resolver: dns, Access: Access{Enforced: true}}
		if c.entries != "" {
			f.Access.Hosts = strings.Fields(c.entries)
		}
		for host := range dns {
			if _, err := f.allowed(t.Context(), host, "443"); (err == nil) != strings.Contains(" "+c.allowed+" ", " "+host+" ") {
				t.Errorf("with the hosts %q, %s gives %v", c.entries, host, err)
			}
		}
	}
	for _, host := range []string{"2130706433", "0x7f.1", "127.1"} {
		if _, err := (&Fetcher{Resolver: dns, Access: Access{Enforced: true}}).allowed(t.Context(), host, "443"); err == nil || strings.Contains(err.Error(), "DNS") {
			t.Errorf("%s could be passed to a proxy: %v", host, err)
		}
	}
}

func TestADNSFailureNamesTheHostAndTheDependency(t *testing.T) {
	f := &Fetcher{Resolver: fakeDNS{}, Access: Access{Enforced: true}, Store: cache.Disk{Dir: t.TempDir()}, TempDir: func() (string, error) { return t.TempDir(), nil }}
	for _, ref := range []Ref{
		{Kind: Chart, URL: "https://absent.test/charts", Name: "db", Version: "1.0.0"},
		{Kind: Chart, URL: "oci://absent.test/charts", Name: "db", Version: "1.0.0"},
		{Kind: Git, URL: "git@absent.test:team/db.git"},
	} {
		if _, err := f.Get(t.Context(), ref); err == nil || err.Error() != ref.String()+": DNS has no address for absent.test" {
			t.Errorf("got %v", err)
		}
	}
}

func TestACredentialCoversOnlyWhatLiesBelowIt(t *testing.T) {
	f := &Fetcher{Access: Access{Enforced: true, Credentials: []Credential{
		{URL: "https://git.test/a", Username: "team"}, {URL: "https://git.test/a/b.git", Username: "repo"}, {URL: "registry.test/a", Username: "registry"}, {URL: "git@git.test:a", Username: "ssh"},
	}}}
	for url, want := range map[string]string{
		"https://GIT.test:443/a/c": "team", "https://git.test/a/b/": "repo", "oci://registry.test/a/chart": "registry", "ssh://git@git.test/a/b": "ssh",
		"https://git.test/ab": "", "http://git.test/a/b": "", "https://git.test:8443/a": "", "https://git.test/a/../z": "", "https://git.test/a/%2e%2e/z": "", "https://git.test.other/a": "",
	} {
		at, err := giturl.Parse(url)
		if c, _ := f.credential(t.Context(), at); err != nil || c.Username != want {
			t.Errorf("%s gets the login %q (%v), want %q", url, c.Username, err, want)
		}
	}
}
