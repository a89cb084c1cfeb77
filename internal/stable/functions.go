package stable

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// Functions names all of Helm's random functions.
var Functions = append([]string{
	"randAlpha", "randAlphaNum", "randAscii", "randBytes", "randInt", "randNumeric", "shuffle", "uuidv4",
	"genPrivateKey", "bcrypt", "htpasswd", "encryptAES",
}, certificateFunctions...)

var certificateFunctions = []string{
	"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// encodingFunctions are those through which a search can follow a result.
var encodingFunctions = []string{"b64enc", "sha1sum", "sha256sum", "sha512sum", "adler32sum", "lower", "upper"}

// HelmFuncs returns the functions that Helm takes from Sprig. The map must not be changed.
var HelmFuncs = sync.OnceValue(sprig.TxtFuncMap)

func helmFunc(name string) reflect.Value { return reflect.ValueOf(HelmFuncs()[name]) }

const (
	digits    = "0123456789"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	printable = ` !"#$%&'()*+,-./` + digits + `:;<=>?@` + upperCase + "[\\]^_`" + lowerCase + "{|}~"
)

// funcs returns the replacements of Helm's functions. Given bad arguments, each does what Helm's does.
func (p *pass) funcs() template.FuncMap {
	funcs := template.FuncMap{
		"randInt": p.randInt, "randBytes": p.randBytes, "shuffle": p.shuffle, "uuidv4": p.uuidv4,
		"genPrivateKey": p.genPrivateKey, "bcrypt": p.bcrypt, "htpasswd": p.htpasswd, "encryptAES": p.encryptAES,
		"until": p.until,
	}
	for name, alphabet := range map[string]string{
		"randAlpha": upperCase + lowerCase, "randAlphaNum": digits + upperCase + lowerCase, "randAscii": printable, "randNumeric": digits,
	} {
		funcs[name] = func(length int) (string, error) {
			return p.draw(name, func(from source) (string, error) { return from.text(alphabet, max(length, 0)), nil })
		}
	}
	for _, name := range certificateFunctions {
		funcs[name] = p.certificateFunc(name).Interface()
	}
	for _, name := range encodingFunctions {
		encode, _ := HelmFuncs()[name].(func(string) string)
		funcs[name] = func(input string) string { return p.noteEncoding(input, encode(input)) }
	}
	return funcs
}

// until is Helm's own. It is watched because it shows where a loop starts.
func (p *pass) until(count int) []int {
	p.loopIsNew = true
	until, _ := HelmFuncs()["until"].(func(int) []int)
	return until(count)
}

func (p *pass) randInt(low, high int) (int, error) {
	if high-low <= 0 {
		return 0, fmt.Errorf("there is no number from %d to below %d", low, high)
	}
	from, current, err := p.begin("randInt", "randInt")
	if err != nil {
		return 0, err
	}
	number := low + int(from.number(uint64(high-low)))
	current.result = strconv.Itoa(number)
	return number, nil
}

func (p *pass) randBytes(count int) (string, error) {
	return p.draw("randBytes", func(from source) (string, error) { return base64.StdEncoding.EncodeToString(from.bytes(count)), nil })
}

func (p *pass) shuffle(text string) (string, error) {
	return p.draw("shuffle", func(from source) (string, error) {
		characters := []rune(text)
		from.shuffle(characters)
		return string(characters), nil
	})
}

func (p *pass) uuidv4() (string, error) {
	return p.draw("uuidv4", func(from source) (string, error) {
		id := from.bytes(16)
		id[6] = id[6]&0x0f | 0x40 // The version.
		id[8] = id[8]&0x3f | 0x80 // The variant.
		return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), nil
	})
}

var keyKinds = map[string]keyKind{"": rsa4096, "rsa": rsa4096, "dsa": dsa2048, "ecdsa": ecdsaP256, "ed25519": ed25519Key}

func (p *pass) genPrivateKey(algorithm string) (string, error) {
	kind, known := keyKinds[algorithm]
	if !known {
		return "Unknown type " + algorithm, nil
	}
	return p.draw("genPrivateKey", func(from source) (string, error) { return privateKeyPEM(from, kind) })
}

func (p *pass) bcrypt(password string) (string, error) { return p.hashPassword("bcrypt", password) }

func (p *pass) htpasswd(user, password string) (string, error) {
	if strings.Contains(user, ":") {
		return "invalid username: " + user, nil
	}
	hash, err := p.hashPassword("htpasswd", password)
	return user + ":" + hash, err
}

func (p *pass) hashPassword(function, password string) (string, error) {
	if len(password) > bcryptMaxPassword {
		return helmFunc("bcrypt").Call([]reflect.Value{reflect.ValueOf(password)})[0].String(), nil // Helm's result is a message.
	}
	hash, err := p.draw(function, func(from source) (string, error) { return from.bcrypt(password) })
	return p.noteEncoding(password, hash), err
}

// encryptAES is AES-256 in CBC mode. The IV depends on the text, so no IV is used for two texts.
func (p *pass) encryptAES(password, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	encrypted, err := p.draw("encryptAES", func(from source) (string, error) {
		var key [32]byte
		copy(key[:], password)
		block, err := aes.NewCipher(key[:])
		if err != nil {
			return "", err
		}
		padding := aes.BlockSize - len(text)%aes.BlockSize
		data := append([]byte(text), bytes.Repeat([]byte{byte(padding)}, padding)...)
		iv := from.bytes(aes.BlockSize, "IV", password, text)
		cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)
		return base64.StdEncoding.EncodeToString(append(iv, data...)), nil
	})
	return p.noteEncoding(text, encrypted), err
}
