package p2p

import (
	"fmt"
)

// A Signature says what a message is for. It plays no part in matching, but a receive that has one
// takes nothing from a message with another, and fails with [SignatureMismatch]. Zero is no signature.
type Signature uint32

// SignatureMismatch is the error of a receive that has matched a message with this signature.
type SignatureMismatch struct{ Signature Signature }

func (m SignatureMismatch) Error() string {
	return fmt.Sprintf("the message has the signature %#x", m.Signature)
}
