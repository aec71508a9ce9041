package port

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"time"
)

type role byte

const (
	calling role = iota
	answering
)

var errImpostor = errors.New("what answers there is not this port")

// prove has each end show that it knows the secret, by an HMAC of both nonces and its role. The caller
// goes first at each step, so a port sends no HMAC to one that has not proved itself.
func prove(conn net.Conn, secret string, own role) error {
	const nonceSize = 16
	_ = conn.SetDeadline(time.Now().Add(patience)) // fails only when the next read would
	nonces := make([]byte, 2*nonceSize)
	_, _ = rand.Read(nonces) // never fails
	seal := func(r role) []byte {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(slices.Concat(nonces, []byte{byte(r)}))
		return mac.Sum(nil)
	}
	pass := func(from role, data []byte) (err error) {
		if from == own {
			_, err = conn.Write(data)
		} else if _, err = io.ReadFull(conn, data); errors.Is(err, io.EOF) {
			err = errImpostor
		}
		return err
	}
	if err := pass(calling, nonces[:nonceSize]); err != nil {
		return err
	}
	if err := pass(answering, nonces[nonceSize:]); err != nil {
		return err
	}
	for _, r := range []role{calling, answering} {
		said := seal(r)
		if err := pass(r, said); err != nil {
			return err
		}
		if !hmac.Equal(said, seal(r)) {
			return errImpostor
		}
	}
	return conn.SetDeadline(time.Time{})
}

// The owner sends an ack when it accepts, and the caller sends one back if it has not given up.
func sendAck(conn net.Conn) error {
	_, err := conn.Write([]byte{1})
	return err
}

func awaitAck(conn net.Conn) error {
	_, err := io.ReadFull(conn, make([]byte, 1))
	return err
}

const (
	magic      = "highbal2"
	maxMessage = 1 << 28
)

// Swap writes a value, as JSON, while it reads the other end's into theirs. It reads nothing beyond that.
func Swap(stream io.ReadWriter, ours, theirs any) error {
	data, _ := json.Marshal(ours) // plain data always can be
	written := make(chan error, 1)
	go func() {
		_, err := stream.Write(slices.Concat(binary.LittleEndian.AppendUint32([]byte(magic), uint32(len(data))), data))
		written <- err
	}()
	answer, err := readMessage(stream)
	return cmp.Or(err, <-written, json.Unmarshal(answer, theirs))
}

func readMessage(r io.Reader) ([]byte, error) {
	header := make([]byte, len(magic)+4)
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(header[len(magic):])
	if string(header[:len(magic)]) != magic || size > maxMessage {
		return nil, errors.New("what it sent is not from this version of Highball")
	}
	message := make([]byte, size)
	_, err := io.ReadFull(r, message)
	return message, err
}
