package multipath

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/netif"
)

const patient = time.Minute

func pair(t *testing.T, timeout time.Duration) (a, b *Conn, first net.Conn) {
	x, y := net.Pipe()
	a, b = New("first", x, x, timeout), New("first", y, y, timeout)
	t.Cleanup(func() { a.Close(); b.Close() })
	return a, b, x
}

// transfer sends seeded bytes, calling between after each piece, and checks what arrives.
func transfer(t *testing.T, from, to *Conn, between func()) {
	sent := make([]byte, 4*maxUnacked)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for rest := sent; len(rest) > 0; between() {
			n, err := from.Write(rest[:min(len(rest), 70_001)])
			if rest = rest[n:]; err != nil {
				return
			}
		}
	}()
	got := make([]byte, len(sent))
	if n, err := io.ReadFull(to, got); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d bytes (%v) that are not those sent", n, err)
	}
	<-done
}

func TestBytesArriveOnceThoughPathsKeepBreaking(t *testing.T) {
	a, b, last := pair(t, patient)
	paths := 0
	transfer(t, a, b, func() {
		x, y := net.Pipe()
		paths++
		a.attach(&path{name: strconv.Itoa(paths), r: x, w: x})
		b.attach(&path{name: strconv.Itoa(paths), r: y, w: y})
		_, last = last.Close(), x
	})
	a.Close()
	if n, err := b.Read(make([]byte, 1)); n != 0 || err != io.EOF {
		t.Errorf("after the end, read %d bytes and %v", n, err)
	}
}

func TestSilenceEndsAConnection(t *testing.T) {
	x, _ := net.Pipe()
	_, err := New("ssh", x, x, 50*time.Millisecond).Read(make([]byte, 1))
	if want := "no path has worked for 50ms (path_timeout); tried ssh (silent)"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestStrangersAreKeptOut(t *testing.T) {
	a, b, first := pair(t, patient)
	secret := NewSecret()
	listeners := Listen([]netif.Address{{Device: "lo", Prefix: netip.MustParsePrefix("127.0.0.1/8")}}, 0, 0)
	ports := listeners.Ports()
	if err := b.Accept(listeners, secret); err != nil {
		t.Fatal(err)
	}
	for i := range 4 * maxHandshakes {
		conn, err := net.Dial("tcp", ports[0].String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = conn.Write([][]byte{nil, []byte("GET /\n"), {22, 3, 1, 255, 255}, frame{data: []byte("forged")}.encode(nil)}[i%4])
	}
	stranger, _, _ := pair(t, patient)
	if err := errors.Join(stranger.Dial(ports, nil, NewSecret()), a.Dial(ports, nil, secret)); err != nil {
		t.Fatal(err)
	}
	await(t, stranger, func() bool { return stranger.lastErrors[ports[0].String()] == "not this job's" })
	await(t, b, func() bool { return len(b.paths) == 2 })
	_ = first.Close()
	transfer(t, a, b, func() {})
}

func await(t *testing.T, s *Conn, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patient); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		s.mu.Lock()
		met := condition()
		s.mu.Unlock()
		if met {
			return
		}
	}
	t.Fatal("it never came about")
}

func FuzzFrames(f *testing.F) {
	f.Add(uint64(0), uint64(0), []byte("hello"))
	f.Add(uint64(7), uint64(0), frame{data: []byte("x")}.encode(nil))
	f.Add(uint64(0), ^uint64(0), bytes.Repeat([]byte{255}, 40))
	f.Fuzz(func(t *testing.T, offset, ack uint64, data []byte) {
		buffer, s := new([headerSize + maxData]byte), new(Conn)
		if got, err := readFrame(bytes.NewReader(data), buffer); err == nil && !bytes.HasPrefix(data, got.encode(nil)) {
			t.Errorf("%x was read as %+v", data, got)
		}
		data = data[:min(len(data), maxData)]
		got, err := readFrame(bytes.NewReader(frame{offset: offset, ack: ack, data: data}.encode(nil)), buffer)
		if err != nil {
			t.Fatal(err)
		}
		if err := s.accept(new(path), got); (err == nil) != (offset == 0 && ack == 0) || err == nil && !bytes.Equal(s.unread.Bytes(), data) {
			t.Errorf("%+v gave %v and %x", got, err, s.unread.Bytes())
		}
	})
}
