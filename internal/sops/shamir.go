package sops

import "slices"

// combine returns the data key from the shares of its key groups. With one group,
// the share is the key. Otherwise each is a point on a polynomial over GF(256) for
// each byte, and ends in its x; the key is the value at zero.
func combine(shares [][]byte) ([]byte, error) {
	if len(shares) == 1 {
		return shares[0], nil
	}
	if slices.ContainsFunc(shares, func(share []byte) bool { return len(share) != dataKeySize+1 }) {
		return nil, errDamagedKey
	}
	key := make([]byte, dataKeySize)
	for i, share := range shares {
		weight := byte(1)
		for j, other := range shares {
			if i != j {
				weight = times(weight, times(other[dataKeySize], inverse(other[dataKeySize]^share[dataKeySize])))
			}
		}
		for at := range key {
			key[at] ^= times(share[at], weight)
		}
	}
	return key, nil
}

// times multiplies in AES's field, with no branch on either factor.
func times(a, b byte) (product byte) {
	for range 8 {
		product ^= a * (b & 1)
		a, b = a<<1^0x1b*(a>>7), b>>1
	}
	return product
}

// inverse is a to the power of 254.
func inverse(a byte) byte {
	result := byte(1)
	for range 7 {
		a = times(a, a)
		result = times(result, a)
	}
	return result
}
