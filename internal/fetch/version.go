package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var errNoVersion = errors.New("no version matches")

// isExact reports whether a version names one release, and not a range.
func isExact(version string) bool {
	return isStrict(strings.TrimPrefix(strings.ReplaceAll(version, "_", "+"), "v"))
}

func isStrict(version string) bool {
	_, err := semver.StrictNewVersion(version)
	return err == nil
}

// Newest returns the version that is wanted, or else the highest in that range.
// An empty range is every release.
func Newest(versions []string, wanted string) (string, error) {
	if slices.Contains(versions, wanted) && wanted != "" {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", fmt.Errorf("%q is neither a version nor a range", wanted)
	}
	var parsed semver.Collection
	for _, text := range versions {
		if v, err := semver.NewVersion(text); err == nil {
			parsed = append(parsed, v)
		}
	}
	// This is Helm's sort, so that 1.0.0+a and 1.0.0+b end up in Helm's order.
	sort.Sort(sort.Reverse(parsed))
	i := slices.IndexFunc(parsed, constraint.Check)
	if i < 0 {
		return "", errNoVersion
	}
	return parsed[i].Original(), nil
}

// newestTag is Newest for a chart's tags, which have "_" for "+". Helm fills a
// range only from full versions, so not from 20240101, 1.2 or v1.2.3.
func newestTag(tags []string, wanted string, loose bool) (string, error) {
	var versions []string
	for _, tag := range tags {
		version := strings.ReplaceAll(tag, "_", "+")
		if loose || version == wanted || isStrict(version) {
			versions = append(versions, version)
		}
	}
	version, err := Newest(versions, wanted)
	if errors.Is(err, errNoVersion) && len(versions) < len(tags) {
		err = fmt.Errorf("%w; as in Helm, a range takes only tags of the form 1.2.3", err)
	}
	return version, err
}
