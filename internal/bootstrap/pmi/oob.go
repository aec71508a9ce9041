package pmi

import (
	"encoding/base64"
	"slices"
	"strconv"
)

// Out-of-band (OOB) messages are our own extension to PMI. A rank or mpirun may send one at any time,
// and it has no reply. Only a client that has put FieldPID in its init gets any.
const (
	CommandOOB = "aside"
	FieldPID   = "highball" // short, since Slurm reads an init of at most 63 bytes

	// CommandOOBAck says that a rank has read another OOBBatch of them. mpirun stops at MaxUnreadOOB
	// unread ones, so the socket of a rank that is stopped still has room for a reply.
	CommandOOBAck = "heard"
	OOBBatch      = 16
	MaxUnreadOOB  = 4 * OOBBatch
)

// MaxPiece is the most bytes of a message that one line carries. mpirun's messages fit one line.
const MaxPiece = (MaxLine - 64) / 4 * 3

// NewOOB returns the lines that carry a message, which is not empty.
func NewOOB(message []byte) []Line { return NewPieces(CommandOOB, message) }

// NewPieces is NewOOB for any command.
func NewPieces(command string, message []byte) (lines []Line) {
	left := len(message)
	for piece := range slices.Chunk(message, MaxPiece) {
		left -= len(piece)
		lines = append(lines, Line("cmd="+command+" left="+strconv.Itoa(left)+" data="+base64.RawStdEncoding.EncodeToString(piece)))
	}
	return lines
}

// Piece returns the piece in a line that NewPieces made, and whether it is the last.
func (l Line) Piece() (piece []byte, last bool, err error) {
	piece, err = base64.RawStdEncoding.DecodeString(l.Field("data"))
	return piece, l.Field("left") == "0", err
}
