package stable

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	day = 24 * 60 * 60
	// maxPeriod keeps a certificate of a hundred years from starting decades ago.
	maxPeriod = 5 * 365 * day
	// clockSkew is how much earlier a certificate starts, for a machine whose clock is behind.
	clockSkew = 60 * 60
	// maxDays is where Helm's own arithmetic overflows.
	maxDays = 106_751
)

// calendar decides when certificates are renewed. Time is cut into periods of half a
// certificate's lifetime, and every render within one period gives the same certificate.
type calendar struct {
	now time.Time
	// offset shifts the periods, so that all releases do not renew on the same day.
	offset uint64
}

// validity is the dates of a certificate, and when the next certificate takes over.
type validity struct{ notBefore, notAfter, renewal time.Time }

func (c calendar) validity(days int64) validity {
	lifetime := days * day
	period := min(lifetime/2, maxPeriod)
	now := c.now.Unix()
	start := now - (now+int64(c.offset%uint64(period)))%period
	return validity{
		notBefore: time.Unix(start-clockSkew, 0),
		notAfter:  time.Unix(start-clockSkew+lifetime, 0),
		renewal:   time.Unix(start+period, 0),
	}
}

// certificateFunc replaces genCA, genSelfSignedCert, genSignedCert, or the WithKey form of one of them.
//
// Helm's own WithKey function makes the certificate, so all its fields and errors are Helm's.
// The certificate is then signed again, with a serial number and dates that do not vary.
func (p *pass) certificateFunc(name string) reflect.Value {
	signature := helmFunc(name).Type()
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		pair, err := p.certificate(name, args)
		if err != nil {
			pair = reflect.Zero(signature.Out(0))
		}
		return []reflect.Value{pair, reflect.ValueOf(&err).Elem()}
	})
}

// certificate returns a value of Helm's unexported type, which has the fields Cert and Key.
func (p *pass) certificate(name string, args []reflect.Value) (pair reflect.Value, err error) {
	days := args[slices.IndexFunc(args, reflect.Value.CanInt)].Int()
	if days < 1 || days > maxDays {
		return pair, fmt.Errorf("helm.stable needs a certificate that is valid for 1 to %d days, not %d", maxDays, days)
	}
	base, hasKey := strings.CutSuffix(name, "WithKey")
	// All six functions count as one, so a key stays if a chart starts to sign its certificate with a CA.
	from, current, err := p.begin(name, "certificate")
	if err != nil {
		return pair, err
	}
	if !hasKey {
		key, err := privateKeyPEM(from, rsa2048)
		if err != nil {
			return pair, err
		}
		args = append(slices.Clip(args), reflect.ValueOf(key))
	}
	results := helmFunc(base + "WithKey").Call(args)
	if err, failed := reflect.TypeAssert[error](results[1]); failed {
		return pair, err
	}
	pair = reflect.New(results[0].Type()).Elem()
	pair.Set(results[0])

	issuer := pair
	if base == "genSignedCert" {
		issuer = args[len(args)-2]
	}
	dates := p.calendar.validity(days)
	signed, err := signAgain(pemsOf(pair), pemsOf(issuer), dates, from)
	if err != nil {
		return pair, err
	}
	pair.FieldByName("Cert").SetString(signed)
	p.renewals = append(p.renewals, dates.renewal)

	// The result decides the place. Most charts store no CA's key, and many join a server's certificate with others.
	switch {
	case hasKey:
		current.result = signed
	case base == "genCA":
		current.result, current.byproduct = signed, pemsOf(pair).key
	default:
		current.result, current.byproduct = pemsOf(pair).key, signed
	}
	p.secrets = append(p.secrets, pemsOf(pair).key)
	return pair, nil
}

// pems is a certificate and its private key.
type pems struct{ certificate, key string }

func pemsOf(pair reflect.Value) pems {
	return pems{certificate: pair.FieldByName("Cert").String(), key: pair.FieldByName("Key").String()}
}

func (p pems) parseCertificate() (*x509.Certificate, error) {
	block, _ := pem.Decode([]byte(p.certificate))
	if block == nil {
		return nil, errors.New("the certificate is not in PEM format")
	}
	return x509.ParseCertificate(block.Bytes)
}

func signAgain(subject, issuer pems, dates validity, from source) (string, error) {
	certificate, subjectErr := subject.parseCertificate()
	parent, issuerErr := issuer.parseCertificate()
	signer, keyErr := ssh.ParseRawPrivateKey([]byte(issuer.key))
	if err := errors.Join(subjectErr, issuerErr, keyErr); err != nil {
		return "", err
	}
	if subject == issuer {
		parent = certificate
	}
	certificate.NotBefore, certificate.NotAfter = dates.notBefore, dates.notAfter
	if certificate.IsCA {
		// Certificates name their issuer by this ID, and Go's way of making it has changed between releases.
		digest := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
		certificate.SubjectKeyId = digest[:20]
	}
	// No two certificates of an issuer may have the same serial number, so it depends on all that can differ.
	content := fmt.Sprint(dates.notBefore.Unix(), dates.notAfter.Unix(), certificate.DNSNames, certificate.IPAddresses)
	serial := from.bytes(16, "serial number", content, certificate.Subject.CommonName, string(certificate.RawSubjectPublicKeyInfo))
	certificate.SerialNumber = new(big.Int).SetBytes(serial)

	// With no source of randomness, ECDSA signs as RFC 6979 says. RSA and Ed25519 need none.
	der, err := x509.CreateCertificate(nil, certificate, parent, certificate.PublicKey, signer)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), err
}
