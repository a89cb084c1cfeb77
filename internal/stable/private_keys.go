package stable

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
)

// privateKeyPEM makes a key, and writes it in the format that Helm uses for its kind.
func privateKeyPEM(from source, kind keyKind) (string, error) {
	key, err := from.privateKey(kind)
	if err != nil {
		return "", err
	}
	var block pem.Block
	switch key := key.(type) {
	case *rsa.PrivateKey:
		block.Type, block.Bytes = "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)
	case *ecdsa.PrivateKey:
		block.Type = "EC PRIVATE KEY"
		block.Bytes, err = x509.MarshalECPrivateKey(key)
	case dsaPrivateKey:
		block.Type = "DSA PRIVATE KEY"
		block.Bytes, err = asn1.Marshal(key)
	default:
		block.Type = "PRIVATE KEY"
		block.Bytes, err = x509.MarshalPKCS8PrivateKey(key)
	}
	return string(pem.EncodeToMemory(&block)), err
}

// dsaPrivateKey has the fields of OpenSSL's format, in their order.
type dsaPrivateKey struct {
	Version       int
	P, Q, G, Y, X *big.Int
}

// All DSA keys share these domain parameters, which are public in any DSA key. They come
// from one run of Go's dsa.GenerateParameters, which makes no promise to repeat a result.
const (
	dsaP = "cdd8ac0c4394138bd41b796edb9922c727eb1a9aa739ea19954a69ac5821ea36b7e71f1219a2a88632518390ac4e51be763d7cf0" +
		"9a222b6dfd7b3fd6766475b4303883916d25696432da43afe32c3e68146108d6ba0cf1fe4e4542fcf93143a2cea6e5a5e8ad1c28" +
		"d0ddda26f047ee3c3a36e251c992acd56c835a0cee89b55da2002026ecd791d5075789171f8e9944443a32dc10d5d9b4823b1b0b" +
		"f5e515fa1ab43d755d743341351030822e1671c41fa86fa01b28e2c61f52698bb642cf78bbefe9f9e4c9a0d9ef3e5ff1063bc594" +
		"b22514612da48b61cabd0d4775a9a64f1a4680924c5b8f45fda58cfbb23e26f4e98cd9a7ca57f487eb1a8bbb1b3e5f3f"
	dsaQ = "f3f30c7043daa956849b437d775b6606e7f5a26ca679bbee7c0ffe59c7e9531b"
	dsaG = "1e037365504ed2e9a7febf01e4ab2f0865709702d84cae0ab6b2134ba9c0e6fc5b6212bc49d64d2d2d51d84430951684d88265fd" +
		"9b0893f790c5e3ffcd13638ced5c7f77e54c179603648a6bfdc53795bc47d1c0c8540e6beb97890aa2a649737da39ae042d87545" +
		"fba639350c7bc8a0d72c320d00a94ea7ea96ccd9c4045d7de9261b87f1e0957e6ccccf21e98db8b91aeb5c7a1919cd2a439b4b76" +
		"56635d503fcf865addded31b0b05c65b571d8a6573f83796e1936244c48cb7e493175b874c41c873c767fded36db9f1b05803a12" +
		"6bc4f6afa809438702319d9f744e71ea9a2574cff7415dfbda01ecb997c4c3a8977500386eb1ffc419610ddfcfe93693"
)

// dsaKey picks the private number as FIPS 186-4 does in B.1.1: with 64 extra bits, which make the bias negligible.
func dsaKey(secret Key) crypto.PrivateKey {
	parse := func(hex string) *big.Int {
		number, _ := new(big.Int).SetString(hex, 16) // The texts are constants.
		return number
	}
	key := dsaPrivateKey{P: parse(dsaP), Q: parse(dsaQ), G: parse(dsaG)}
	one := big.NewInt(1)
	key.X = new(big.Int).SetBytes(read(secret.stream(), (key.Q.BitLen()+64)/8))
	key.X.Mod(key.X, new(big.Int).Sub(key.Q, one))
	key.X.Add(key.X, one)
	key.Y = new(big.Int).Exp(key.G, key.X, key.P)
	return key
}
