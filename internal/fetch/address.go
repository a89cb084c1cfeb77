package fetch

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/slipway/slipway/internal/giturl"
)

func isLocal(url string) bool {
	at, err := giturl.Parse(url)
	return err == nil && at.Scheme == "file"
}

var (
	login = regexp.MustCompile(`(?i)\b(https?|oci)://[^/\s]*@`)
	// query stops before the punctuation that follows a URL in a message.
	query = regexp.MustCompile(`(?i)\b(?:https?|oci)://[^\s"?]*\?[^\s"]*[^\s"':;,.)]`)
	// publicParameter matches those of Kustomize's Git URLs.
	publicParameter = regexp.MustCompile(`^(ref|version|submodules|timeout)=`)
)

// longWord matches what could be a token, or a part of a JWT.
var longWord = lazyRegexp(`[\w+/=~-]{20,}`)

// excerpt makes a message from a source of tokens fit for an error: one short line, with no word that could be a token.
func excerpt(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return fmt.Sprintf("%.300s", longWord().ReplaceAllString(Redact(strings.TrimSpace(line)), "[hidden]"))
}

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
