package generators

import (
	"fmt"
	"regexp"
)

var login = regexp.MustCompile(`://[^/@\s]*@`)

// WithoutLogin removes user names and passwords from the URLs in text.
func WithoutLogin(text string) string { return login.ReplaceAllString(text, "://") }

// RemoteError refuses a reference to something outside the repository.
func RemoteError(url string) error {
	return fmt.Errorf("%s is remote, and slipway reads only the repository; commit a copy and refer to that", WithoutLogin(url))
}
