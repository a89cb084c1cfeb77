package plugin

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/slipway/slipway/generators"
)

const (
	defaultTimeout = 5 * time.Minute
	// stockServerTimeout is the default under Argo CD's own plugin server, which
	// does not tell its commands the deadline: 60 s, unless it was raised.
	stockServerTimeout = 50 * time.Second
	defaultCacheSize   = 256 << 20
)

// PolicyFromEnv reads the policy from this process's environment. It is
// enforced if ARGOCD_APP_NAME is set there.
func PolicyFromEnv() (Policy, error) {
	if _, inSidecar := os.LookupEnv(generators.AppName); inSidecar {
		return readPolicy(Policy{Enforced: true, Timeout: stockServerTimeout})
	}
	cacheDir, _ := os.UserCacheDir() // With no home, the default does.
	return readPolicy(Policy{Timeout: defaultTimeout, CacheDir: cacheDir})
}

// ServerPolicy is PolicyFromEnv for `slipway serve`, where it is always enforced.
func ServerPolicy() (Policy, error) {
	return readPolicy(Policy{Enforced: true, Timeout: defaultTimeout})
}

func readPolicy(p Policy) (Policy, error) {
	p.Path, p.CacheSize = os.Getenv("PATH"), defaultCacheSize
	p.AllowBuild = strings.Fields(strings.ReplaceAll(os.Getenv("SLIPWAY_ALLOW_BUILD"), ",", " "))
	err := errors.Join(
		FromEnv("SLIPWAY_TIMEOUT", &p.Timeout, ParseDuration),
		FromEnv("SLIPWAY_CACHE_DIR", &p.CacheDir, func(dir string) (string, error) { return dir, nil }),
		FromEnv("SLIPWAY_CACHE_SIZE", &p.CacheSize, ParseSize),
		FromEnv("SLIPWAY_PLAIN_JSONNET", &p.PlainJsonnet, parseBool),
	)
	return p, err
}

// FromEnv parses a variable of the operator's, if it is set.
func FromEnv[T any](name string, into *T, parse func(string) (T, error)) error {
	text := strings.TrimSpace(os.Getenv(name))
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	*into = value
	return nil
}

// ParseDuration reads a time limit: 90s, 2m, or a number of seconds.
func ParseDuration(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration, such as 90s", text)
	}
	return d, nil
}

// ParseCount reads a whole number that is not negative.
func ParseCount(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return int(n), nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

// Size is a number of bytes.
type Size int64

// ParseSize reads a size as Kubernetes writes it, with or without a final B.
func ParseSize(text string) (Size, error) {
	number := strings.TrimSuffix(strings.ReplaceAll(text, " ", ""), "B")
	if rest, ok := strings.CutSuffix(number, "K"); ok {
		number = rest + "k"
	}
	// To Kubernetes, 512m is half a byte.
	q, err := resource.ParseQuantity(number)
	if err != nil || q.Sign() < 0 || strings.HasSuffix(number, "m") {
		return 0, fmt.Errorf("%q is not a size, such as 512Mi", text)
	}
	return Size(q.Value()), nil
}

func (s Size) String() string {
	binary, decimal := resource.NewQuantity(int64(s), resource.BinarySI).String(), resource.NewQuantity(int64(s), resource.DecimalSI).String()
	if len(decimal) < len(binary) {
		return decimal
	}
	return binary
}
