package generators

import "fmt"

// HelmVersion is the major version of Helm that renders charts. The zero value
// means Helm4.
type HelmVersion string

// The versions of Helm that are built in.
const (
	Helm3 HelmVersion = "v3"
	Helm4 HelmVersion = "v4"
)

// HelmVersionVariable sets the default for every chart, and passes the version
// on to a build's tools.
const HelmVersionVariable = "SLIPWAY_HELM_VERSION"

// ParseHelmVersion reads the value of HelmVersionVariable.
func ParseHelmVersion(text string) (HelmVersion, error) {
	version := HelmVersion(text)
	if version != Helm3 && version != Helm4 {
		return "", fmt.Errorf("%q is neither %s nor %s", text, Helm3, Helm4)
	}
	return version, nil
}
