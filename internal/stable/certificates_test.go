package stable

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

func TestACertificateHasHalfOfItsLifeLeft(t *testing.T) {
	testenv.PropertyN(t, 1000, func(t *rapid.T) {
		now := time.Unix(rapid.Int64Range(1e9, 1e10).Draw(t, "now"), 0)
		days := rapid.Int64Range(1, maxDays).Draw(t, "days")
		offset := rapid.Uint64().Draw(t, "offset")
		at := func(now time.Time) validity { return calendar{now: now, offset: offset}.validity(days) }
		v := at(now)
		switch {
		case v.notAfter.Unix()-v.notBefore.Unix() != days*day:
			t.Fatalf("%v is not %d days", v, days)
		case v.notBefore.After(now.Add(-time.Hour)) || !v.renewal.After(now):
			t.Fatalf("%v does not cover %v", v, now)
		case v.notAfter.Unix()-v.renewal.Unix() < days*day/2-clockSkew:
			t.Fatalf("%v is renewed too late", v)
		case at(v.renewal.Add(-time.Second)) != v || at(v.renewal) == v:
			t.Fatalf("%v does not change at its renewal", v)
		}
	})
}

func TestOldAndNewCertificatesVerifyEachOther(t *testing.T) {
	files := templates{"tls.yaml": `{{ $ca := genCA "db-ca" 365 }}{{ $c := genSignedCert "db" (list "10.0.0.1") (list "db.shop") 365 $ca }}` +
		secret("db", "ca.crt", "$ca.Cert", "tls.crt", "$c.Cert", "tls.key", "$c.Key")}
	options := testOptions(t)
	out, err := Render(files.chart(nil), options)
	testenv.Must(t, err)
	options.Now = out.Renewal
	old, renewed := parseOutput(t, out), files.renderWith(t, options)

	if old.entry("tls.key") != renewed.entry("tls.key") {
		t.Error("the key changes")
	}
	var serials []string
	for _, server := range []rendered{old, renewed} {
		pair, err := tls.X509KeyPair([]byte(server.entry("tls.crt")), []byte(server.entry("tls.key")))
		testenv.Must(t, err)
		serials = append(serials, pair.Leaf.SerialNumber.String())
		for _, client := range []rendered{old, renewed} {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM([]byte(client.entry("ca.crt")))
			for _, name := range []string{"db.shop", "10.0.0.1"} {
				if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name, CurrentTime: out.Renewal.AddDate(0, 5, 0)}); err != nil {
					t.Error(err)
				}
			}
			ca, err := pems{certificate: client.entry("ca.crt")}.parseCertificate()
			testenv.Must(t, err)
			// OpenSSL, unlike Go, refuses a chain in which these differ.
			if len(ca.SubjectKeyId) == 0 || string(pair.Leaf.AuthorityKeyId) != string(ca.SubjectKeyId) {
				t.Errorf("the certificate names the issuer %x, and the CA is %x", pair.Leaf.AuthorityKeyId, ca.SubjectKeyId)
			}
		}
	}
	if serials[0] == serials[1] {
		t.Error("the renewed certificate has the old serial number")
	}
}

func TestAKeyStaysWhenItsCertificateChanges(t *testing.T) {
	render := func(expression string) rendered {
		return templates{"tls.yaml": "{{ $c := " + expression + " }}" + secret("db", "tls.crt", "$c.Cert", "tls.key", "$c.Key")}.render(t)
	}
	before, after := render(`genSelfSignedCert "db" nil nil 365`), render(`genSignedCert "db.shop" nil (list "db") 30 (genCA "ca" 30)`)
	if before.entry("tls.key") != after.entry("tls.key") || before.entry("tls.crt") == after.entry("tls.crt") {
		t.Error("want the same key, in another certificate")
	}
}

func TestAChartsOwnCASigns(t *testing.T) {
	ca, err := helmsValueOf(`$ca := genCAWithKey "own" 9 (genPrivateKey "ecdsa") }}{{ b64enc $ca.Cert | quote }} {{ b64enc $ca.Key | quote`)
	testenv.Must(t, err)
	files := templates{"tls.yaml": "{{ $ca := buildCustomCert " + ca + ` }}{{ $c := genSignedCertWithKey "db" nil nil 1 $ca (genPrivateKey "ed25519") }}` +
		secret("db", "ca.crt", "$ca.Cert", "tls.crt", "$c.Cert")}
	first := files.render(t)
	if first.entry("tls.crt") != files.render(t).entry("tls.crt") {
		t.Error("an ECDSA signature varies")
	}
	issuer, err := pems{certificate: first.entry("ca.crt")}.parseCertificate()
	testenv.Must(t, err)
	leaf, err := pems{certificate: first.entry("tls.crt")}.parseCertificate()
	testenv.Must(t, err)
	testenv.Must(t, leaf.CheckSignatureFrom(issuer))
}
