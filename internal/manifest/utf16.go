package manifest

// FromUTF16 is Clean for a UTF-16 file. Any other file keeps its bytes, for a
// tool whose result depends on them.
func FromUTF16(data []byte) []byte {
	if _, is := utf16Order(data); is {
		return Clean(data)
	}
	return data
}
