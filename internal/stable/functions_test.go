package stable

import (
	"crypto/dsa" //nolint:staticcheck // Helm can make DSA keys, so slipway's must be valid too.
	"crypto/rand"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"text/template"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"github.com/slipway/slipway/internal/testenv"
)

// helmsValueOf evaluates an expression with Helm's own functions.
func helmsValueOf(expression string) (string, error) {
	var out strings.Builder
	err := template.Must(template.New("").Funcs(HelmFuncs()).Parse("{{ "+expression+" }}")).Execute(&out, nil)
	return out.String(), err
}

func TestResultsHaveTheFormOfHelms(t *testing.T) {
	for expression, form := range map[string]string{
		`randAlphaNum 300`:                       `[A-Za-z0-9]{300}`,
		`randAlpha 300`:                          `[A-Za-z]{300}`,
		`randNumeric 300`:                        `[0-9]{300}`,
		`randAscii 300`:                          `[ -~]{300}`,
		`randAlpha 0`:                            ``,
		`randAlpha -1`:                           ``,
		`randBytes 4`:                            `[A-Za-z0-9+/]{6}==`,
		`randInt -3 -1`:                          `-[23]`,
		`randInt 7 8`:                            `7`,
		`uuidv4`:                                 `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`,
		`shuffle "é1"`:                           `é1|1é`,
		`shuffle ""`:                             ``,
		`genPrivateKey "other"`:                  `Unknown type other`,
		`genPrivateKey "ecdsa"`:                  `-----BEGIN EC PRIVATE KEY-----[^-]+-----END EC PRIVATE KEY-----\n`,
		`genPrivateKey "ed25519"`:                `-----BEGIN PRIVATE KEY-----[^-]+-----END PRIVATE KEY-----\n`,
		`bcrypt (repeat 73 "x")`:                 `failed to encrypt string with bcrypt: .*72 bytes`,
		`htpasswd "a:b" "c"`:                     `invalid username: a:b`,
		`htpasswd "me" "c"`:                      `me:\$2a\$10\$[./A-Za-z0-9]{53}`,
		`encryptAES "key" ""`:                    ``,
		`encryptAES "k" "text" | decryptAES "k"`: `text`,
		`typeOf (genCA "ca" 1)`:                  `sprig.certificate`,
		`encryptAES (repeat 40 "k") (repeat 16 "t") | decryptAES (repeat 40 "k")`: `t{16}`,
	} {
		helms, err := helmsValueOf(expression)
		testenv.Must(t, err)
		pattern := regexp.MustCompile(`^(` + form + `)$`)
		if got := valueOf(t, expression); !pattern.MatchString(got) || !pattern.MatchString(helms) {
			t.Errorf("%s: got %q, and Helm gives %q; want %s", expression, got, helms, form)
		}
	}
}

func TestWhatHelmRefusesIsRefused(t *testing.T) {
	for _, expression := range []string{
		`randInt 3 3`, `randBytes -1`, `randAlpha "3"`, `genSelfSignedCert "a" (list "no address") nil 1`, `genCAWithKey "a" 1 "no key"`,
	} {
		_, helmsErr := helmsValueOf(expression)
		if _, err := Render(templates{"a": "{{ $_ := " + expression + " }}"}.chart(nil), testOptions(t)); err == nil || helmsErr == nil {
			t.Errorf("%s: got the error %v, and Helm gives %v", expression, err, helmsErr)
		}
	}
}

func TestEveryRandomFunctionIsReplaced(t *testing.T) {
	replacements := new(pass).funcs()
	for _, name := range Functions {
		own, helms := reflect.TypeOf(replacements[name]), helmFunc(name).Type()
		if own == nil || own.NumIn() != helms.NumIn() || own.Out(0) != helms.Out(0) {
			t.Errorf("%s is a %v, and Helm's is a %v", name, own, helms)
		}
	}
	looksRandom := regexp.MustCompile(`^(rand|gen|uuid|shuffle|mustShuffle)|crypt$|passwd|^encrypt`)
	for name := range HelmFuncs() {
		if looksRandom.MatchString(name) && replacements[name] == nil {
			t.Errorf("Helm has the function %s, which may be random", name)
		}
	}
}

func TestAHashVerifiesItsPassword(t *testing.T) {
	for _, text := range []string{"", "hunter2", "pässwörd", strings.Repeat("x", bcryptMaxPassword)} {
		hash := valueOf(t, `bcrypt "`+text+`"`)
		if err := bcrypt.CompareHashAndPassword([]byte(hash), []byte(text)); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAnIVIsNeverUsedForTwoTexts(t *testing.T) {
	if first, second := valueOf(t, `encryptAES "k" "one"`), valueOf(t, `encryptAES "k" "two"`); first[:20] == second[:20] {
		t.Errorf("%s and %s start alike", first, second)
	}
}

func TestADSAKeySigns(t *testing.T) {
	parsed, err := ssh.ParseRawPrivateKey([]byte(valueOf(t, `genPrivateKey "dsa"`)))
	testenv.Must(t, err)
	key, _ := parsed.(*dsa.PrivateKey)
	digest := make([]byte, 32)
	r, s, err := dsa.Sign(rand.Reader, key, digest)
	testenv.Must(t, err)
	if !dsa.Verify(&key.PublicKey, digest, r, s) || key.P.BitLen() != 2048 || !key.P.ProbablyPrime(1) || !key.Q.ProbablyPrime(1) {
		t.Error("the key is not valid")
	}
}

func TestASeedIsTheSameHoweverItIsSaved(t *testing.T) {
	const text = "c2xpcHdheSBzZWVkIGZvciB0ZXN0cw\nb25seSwgaW4gdHdvIGxpbmVz"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text + "\r\n")
	testenv.Must(t, err)
	want, err := ParseSeed([]byte(text))
	testenv.Must(t, err)
	for _, saved := range []string{text + "\n", "\ufeff" + text, strings.ReplaceAll(text+"\n", "\n", "\r\n"), utf16} {
		if got, err := ParseSeed([]byte(saved)); got != want || err != nil {
			t.Errorf("%q gives another seed: %v", saved, err)
		}
	}
}

func TestTheLengthOfASeed(t *testing.T) {
	for content, accepted := range map[string]bool{
		"":                                       false,
		strings.Repeat("k", MinSeed-1) + "\n":    false,
		strings.Repeat(" ", 2*MinSeed):           false,
		strings.Repeat("\x80", MinSeed-1):        false,
		strings.Repeat("k", MinSeed):             true,
		" " + strings.Repeat("\x80", MinSeed-1):  true, // In random bytes, white space counts.
		strings.Repeat("\x01", MinSeed-1) + "\n": true,
	} {
		if _, err := ParseSeed([]byte(content)); (err == nil) != accepted {
			t.Errorf("%q: got the error %v", content, err)
		}
	}
}
