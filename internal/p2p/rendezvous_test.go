package p2p

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/transport"
)

func TestChunksStartOnTheLinesOfTheReceiveBuffer(t *testing.T) {
	const size, chunk = transport.DirectFrom + 5, 32 << 10
	want := make([]byte, size)
	for i := range want {
		want[i] = byte(i % 251)
	}
	for _, head := range []int{0, 1, 48, cpu.Line - 1} {
		s := newTranscript(command{t, &datadriven.TestData{}})
		s.frameBytes = chunk
		room := make([]byte, size+2*cpu.Line)
		got := room[cpu.Line-head+int(-datatype.Bytes(room).Address()%cpu.Line):][:size]
		var send, receive Request
		s.ranks[0].call(func() { s.ranks[0].engine.Send(&send, 1, Envelope{}, datatype.Bytes(want), Standard) })
		s.ranks[1].call(func() { s.ranks[1].engine.Receive(&receive, 0, Envelope{}, datatype.Bytes(got)) })
		s.settle()
		aligned := strings.Contains(s.log.String(), fmt.Sprintf("DATA range=[%d,%d)", head, head+chunk))
		if !aligned || !send.Done() || !receive.Done() || !bytes.Equal(got, want) {
			t.Errorf("into a buffer that starts %d bytes before a line:\n%s", head, &s.log)
		}
	}
}
