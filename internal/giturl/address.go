package giturl

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Address is a URL in any of the forms that Git, Helm and Argo CD take.
type Address struct {
	// Host is in lower case. Port is the scheme's default if the URL has none.
	Scheme, Host, Port, Path string
	User                     *url.Userinfo
}

// ErrInvalid does not quote the URL, which may hold a password.
var ErrInvalid = errors.New("is not a valid URL")

var (
	scpLike      = regexp.MustCompile(`^([\w.-]+@[\w.-]+):(.*)$`)
	hostName     = regexp.MustCompile(`^[\w:][\w.:-]*$`)
	defaultPorts = map[string]string{"http": "80", "https": "443", "oci": "443", "ssh": "22", "git": "9418"}
)

// Parse reads a URL, scp's user@host:path, or a registry with no scheme, as Argo CD writes it.
func Parse(text string) (Address, error) {
	if m := scpLike.FindStringSubmatch(text); m != nil {
		text = "ssh://" + m[1] + "/" + strings.TrimPrefix(m[2], "/")
	} else if !strings.Contains(text, "://") {
		text = "oci://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return Address{}, ErrInvalid
	}
	return FromURL(u)
}

// FromURL is Parse for a URL that is already parsed.
func FromURL(u *url.URL) (Address, error) {
	a := Address{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPorts[u.Scheme]), u.Path, u.User}
	// The ssh program would take a host or a user that starts with "-" for an option.
	if a.Scheme != "file" && !hostName.MatchString(a.Host) || strings.HasPrefix(a.User.Username(), "-") {
		return Address{}, ErrInvalid
	}
	return a, nil
}

// HasDefaultPort reports whether the port is the usual one for the scheme.
func (a Address) HasDefaultPort() bool { return a.Port == defaultPorts[a.Scheme] }

// Endpoint returns host:port.
func (a Address) Endpoint() string { return net.JoinHostPort(a.Host, a.Port) }

// SameServer reports whether the scheme, host and port are equal. A registry is reached by HTTPS, so oci counts as https.
func (a Address) SameServer(b Address) bool {
	protocol := func(scheme string) string { return strings.Replace(scheme, "oci", "https", 1) }
	return protocol(a.Scheme) == protocol(b.Scheme) && a.Endpoint() == b.Endpoint()
}

// Segments returns the parts of the path, after Fold.
func (a Address) Segments() []string {
	return strings.FieldsFunc(Fold(a.Path), func(r rune) bool { return r == '/' })
}

// Covers reports whether b is a, or lies below a on the same server.
func (a Address) Covers(b Address) bool {
	prefix, whole := a.Segments(), b.Segments()
	if !a.SameServer(b) || len(prefix) > len(whole) || slices.Contains(whole, "..") {
		return false
	}
	return slices.Equal(prefix, whole[:len(prefix)])
}
