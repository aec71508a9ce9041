package pmi

import (
	"encoding/base64"
	"slices"
	"strconv"
)

// Asides are our own extension: messages of any size between a rank and mpirun, which either may
// send at any time and which have no reply. Only a client that has put FieldPID in its init gets any.
const (
	CommandAside = "aside"
	FieldPID     = "highball" // short, since Slurm reads an init of at most 63 bytes

	// CommandHeard says that a rank has read another AsideBatch of asides. mpirun stops at AsideWindow
	// unread ones, so the socket of a rank that is stopped still has room for a reply.
	CommandHeard = "heard"
	AsideBatch   = 16
	AsideWindow  = 4 * AsideBatch
)

// MaxPiece is the most of an aside that one line carries. Those from mpirun are no longer.
const MaxPiece = (MaxLine - 64) / 4 * 3

// NewAside returns the lines that carry a message, which is not empty.
func NewAside(message []byte) []Line { return NewPieces(CommandAside, message) }

// NewPieces is NewAside for any command.
func NewPieces(command string, message []byte) (lines []Line) {
	left := len(message)
	for piece := range slices.Chunk(message, MaxPiece) {
		left -= len(piece)
		lines = append(lines, Line("cmd="+command+" left="+strconv.Itoa(left)+" data="+base64.RawStdEncoding.EncodeToString(piece)))
	}
	return lines
}

// Aside returns the piece in a line that NewAside made, and whether it is the last.
func (l Line) Aside() (piece []byte, last bool, err error) {
	piece, err = base64.RawStdEncoding.DecodeString(l.Field("data"))
	return piece, l.Field("left") == "0", err
}
