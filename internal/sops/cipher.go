package sops

import (
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"time"
)

const cipherPrefix = "ENC[AES256_GCM,"

var (
	errNotCiphertext = errors.New("is not encrypted, though the file's rule says that it is; edit the file only with sops")
	errDamaged       = errors.New("cannot be decrypted, so it was changed, moved or renamed; edit the file only with sops")
)

// scalar is a value as a parser gives it: nil, a string, a bool, an int, a
// uint64, a float64, a time.Time or a comment.
type scalar = any

// comment is the text after a comment's mark.
type comment string

// unseal opens ENC[AES256_GCM,data:…,iv:…,tag:…,type:…].
func unseal(block cipher.Block, text, additionalData string) (scalar, error) {
	rest, ok := strings.CutPrefix(text, cipherPrefix)
	if !ok {
		return nil, errNotCiphertext
	}
	var parts [3][]byte
	for i, label := range []string{"data:", "iv:", "tag:"} {
		var part string
		part, rest, _ = strings.Cut(rest, ",")
		encoded, labelled := strings.CutPrefix(part, label)
		var err error
		parts[i], err = base64.StdEncoding.DecodeString(encoded)
		if err != nil || !labelled {
			return nil, errDamaged
		}
	}
	data, iv, tag := parts[0], parts[1], parts[2]
	gcm, err := cipher.NewGCMWithNonceSize(block, len(iv))
	if err != nil {
		return nil, errDamaged
	}
	plain, err := gcm.Open(nil, iv, append(data, tag...), []byte(additionalData))
	if err != nil {
		return nil, errDamaged
	}
	v, err := typed(string(plain), rest)
	if err != nil {
		return nil, errDamaged // The parser's own error quotes the value.
	}
	return v, nil
}

func typed(plain, label string) (scalar, error) {
	switch label {
	case "type:str]", "type:bytes]":
		return plain, nil
	case "type:comment]":
		return comment(plain), nil
	case "type:int]":
		return strconv.Atoi(plain)
	case "type:float]":
		return strconv.ParseFloat(plain, 64)
	case "type:bool]":
		return strconv.ParseBool(plain)
	case "type:time]":
		return time.Parse(time.RFC3339Nano, plain)
	}
	return nil, errDamaged
}

// spell writes a value as the MAC takes it.
func spell(v scalar) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case uint64:
		return strconv.FormatUint(v, 10)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case bool:
		if v {
			return "True"
		}
		return "False"
	}
	return ""
}
