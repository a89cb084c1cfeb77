package fetch

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// address is a URL in any of the forms that Git, Helm and Argo CD take.
type address struct {
	scheme, host, port, path string
	user                     *url.Userinfo
}

var (
	scpLike      = regexp.MustCompile(`^([\w.-]+@[\w.-]+):(.*)$`)
	hostName     = regexp.MustCompile(`^[\w:][\w.:-]*$`)
	defaultPorts = map[string]string{"http": "80", "https": "443", "oci": "443", "ssh": "22", "git": "9418"}
	errBadURL    = errors.New("is not a valid URL")
)

func parseAddress(text string) (address, error) {
	if m := scpLike.FindStringSubmatch(text); m != nil {
		text = "ssh://" + m[1] + "/" + strings.TrimPrefix(m[2], "/")
	} else if !strings.Contains(text, "://") {
		text = "oci://" + text // As Argo CD writes a registry.
	}
	u, err := url.Parse(text)
	if err != nil {
		return address{}, errBadURL
	}
	return addressOf(u)
}

func addressOf(u *url.URL) (address, error) {
	a := address{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPorts[u.Scheme]), u.Path, u.User}
	if a.scheme != "file" && !hostName.MatchString(a.host) || strings.HasPrefix(a.user.Username(), "-") {
		return address{}, errBadURL
	}
	return a, nil
}

func isLocal(url string) bool {
	at, err := parseAddress(url)
	return err == nil && at.scheme == "file"
}

func (a address) endpoint() string { return net.JoinHostPort(a.host, a.port) }

func (a address) sameServer(b address) bool {
	secure := func(scheme string) string { return strings.Replace(scheme, "oci", "https", 1) }
	return secure(a.scheme) == secure(b.scheme) && a.endpoint() == b.endpoint()
}

func (a address) segments() []string {
	return strings.FieldsFunc(strings.TrimSuffix(strings.TrimRight(strings.ToLower(a.path), "/"), ".git"), func(r rune) bool { return r == '/' })
}

// covers reports whether b is a, or lies below it.
func (a address) covers(b address) bool {
	prefix, whole := a.segments(), b.segments()
	return a.sameServer(b) && len(prefix) <= len(whole) && slices.Equal(prefix, whole[:len(prefix)]) && !slices.Contains(whole, "..")
}

// SameRepository reports whether two URLs are spellings of one Git repository.
func SameRepository(a, b string) bool {
	x, errX := parseAddress(a)
	y, errY := parseAddress(b)
	onDefaultPorts := x.port == defaultPorts[x.scheme] && y.port == defaultPorts[y.scheme]
	return a == b || errX == nil && errY == nil && x.host == y.host && slices.Equal(x.segments(), y.segments()) &&
		(x.port == y.port || onDefaultPorts || x.scheme != y.scheme)
}

var (
	login = regexp.MustCompile(`(?i)\b(https?|oci)://[^/\s]*@`)
	// query stops before the punctuation that follows a URL in a message.
	query = regexp.MustCompile(`(?i)\b(?:https?|oci)://[^\s"?]*\?[^\s"]*[^\s"':;,.)]`)
	// publicParameter matches those of Kustomize's Git URLs.
	publicParameter = regexp.MustCompile(`^(ref|version|submodules|timeout)=`)
)

// WithoutLogin removes user names and passwords from the URLs in text.
func WithoutLogin(text string) string { return login.ReplaceAllString(text, "$1://") }

// Redact makes the URLs in a message safe to show. It removes logins, and hides
// queries, which may hold a token or a signature.
func Redact(text string) string {
	return query.ReplaceAllStringFunc(WithoutLogin(text), func(url string) string {
		address, rest, _ := strings.Cut(url, "?")
		for parameter := range strings.SplitSeq(rest, "&") {
			if !publicParameter.MatchString(parameter) {
				return address + "?[hidden]"
			}
		}
		return url
	})
}
