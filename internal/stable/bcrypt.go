package stable

import (
	"encoding/base64"
	"fmt"

	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is defined on this cipher.
)

const (
	bcryptCost        = 10
	bcryptSaltSize    = 16
	bcryptHashSize    = 23
	bcryptMaxPassword = 72
)

// bcryptWithSalt is bcrypt.GenerateFromPassword, which takes no salt from its caller.
func bcryptWithSalt(password string, salt []byte) (string, error) {
	key := append([]byte(password), 0)
	cipher, err := blowfish.NewSaltedCipher(key, salt)
	if err != nil {
		return "", err
	}
	for range 1 << bcryptCost {
		blowfish.ExpandKey(key, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	hash := []byte("OrpheanBeholderScryDoubt")
	for range 64 {
		for at := 0; at < len(hash); at += blowfish.BlockSize {
			cipher.Encrypt(hash[at:], hash[at:])
		}
	}
	return formatBcrypt(salt, hash[:bcryptHashSize]), nil
}

func formatBcrypt(salt, hash []byte) string {
	encoding := base64.NewEncoding("./" + upperCase + lowerCase + digits).WithPadding(base64.NoPadding)
	return fmt.Sprintf("$2a$%d$%s%s", bcryptCost, encoding.EncodeToString(salt), encoding.EncodeToString(hash))
}
