package limit

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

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

// ParseBool reads the usual words for yes and no.
func ParseBool(text string) (bool, error) {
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

var unitless = regexp.MustCompile(`^SLIPWAY_\w+_(SIZE|MEMORY|LOG|DISK)=\s*[1-9]\d{0,3}\s*$`)

// Unitless returns the sizes in this process's environment, as NAME=VALUE, that
// are so small that a unit was probably meant.
func Unitless() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return !unitless.MatchString(entry) })
}
