package python

// An entry of a code object's co_linetable covers 1 to 8 instructions of two bytes. Only its first
// byte has the top bit set, and that holds its form and the count.
const (
	entryMark = 0x80

	formSameLine  = 10 // and the next two, for a step of 1 or 2 lines; lower forms stay on the line too
	formNoColumns = 13
	formLong      = 14
	formNoLine    = 15
)

// lineAt returns the line of the instruction that lies offset bytes into code that starts at line.
func lineAt(table []byte, line int, offset uint64) (_ int, ok bool) {
	var end uint64
	for i, head := range table {
		if head&entryMark == 0 {
			continue
		}
		form := int(head >> 3 & 15)
		switch {
		case form == formNoColumns || form == formLong:
			line += signedNumber(table[i+1:])
		case form > formSameLine && form < formNoColumns:
			line += form - formSameLine
		}
		if end += 2 * (uint64(head&7) + 1); offset < end {
			return line, form != formNoLine
		}
	}
	return 0, false
}

// signedNumber reads groups of six bits, lowest first. The lowest bit of all is the sign.
func signedNumber(data []byte) int {
	const more = 1 << 6
	n := 0
	for i, b := range data {
		if n |= int(b%more) << (6 * i); b&more == 0 {
			break
		}
	}
	if n&1 != 0 {
		return -(n >> 1)
	}
	return n >> 1
}
