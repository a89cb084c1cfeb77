package decoy

import (
	"encoding/base64"
	"strconv"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

func TestADecoySharesNoLetterOrDigitWithItsSecret(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[ -~]{0,20}[:!]`).Draw(t, "secret")
		maker := Maker{Style: SameShape, Seed: [32]byte{rapid.Byte().Draw(t, "seed")}}
		decoy := maker.Text(secret)
		if len(decoy) != len(secret) || decoy == secret || decoy != maker.Text(secret) {
			t.Fatalf("got %q", decoy)
		}
		for i, c := range secret {
			if (unicode.IsLetter(c) || unicode.IsDigit(c)) && decoy[i] == secret[i] {
				t.Fatalf("%q keeps the character at %d", decoy, i)
			}
		}
		maker.Style = OtherShape
		if other := maker.Text(secret); len(other) == len(secret) || other[len(other)-1] == secret[len(secret)-1] {
			t.Fatalf("%q keeps the length or the punctuation", other)
		}
	})
}

func TestANumberGetsAnotherOfTheSameLength(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		secret := rapid.Int().Draw(t, "secret")
		if decoy := (Maker{Style: SameShape}).Int(secret); decoy == secret || len(strconv.Itoa(decoy)) != len(strconv.Itoa(secret)) {
			t.Fatalf("got %d", decoy)
		}
	})
}

func TestTextInBase64StaysText(t *testing.T) {
	decoded, err := base64.StdEncoding.DecodeString(Maker{Style: SameShape}.Text(base64.StdEncoding.EncodeToString([]byte("user: 12"))))
	if err != nil || len(decoded) != 8 || string(decoded[4:6]) != ": " || string(decoded) == "user: 12" {
		t.Errorf("got %q, %v", decoded, err)
	}
}
