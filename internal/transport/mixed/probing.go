package mixed

import "github.com/highball-mpi/highball/internal/transport"

type networkLink interface {
	transport.Link
	transport.ZeroCopySender
	transport.Describer
}

// A probingLink leads to a peer that its first row may turn out not to reach. To keep frames in
// order, it takes none until it knows which row they will all go by.
type probingLink struct {
	networkLink // of rows[0]
	peer        int
	rows        []*row // those that have not refused the peer
	decided     bool
}

func (l *probingLink) decide() bool {
	for !l.decided && l.rows[0].Reaches != nil {
		reaches, undecided := l.rows[0].Reaches(l.peer)
		if undecided {
			return false
		}
		if l.decided = reaches; !reaches {
			l.rows = l.rows[1:]
			l.networkLink = l.rows[0].Link(l.peer).(networkLink)
		}
	}
	l.decided = true
	return true
}

func (l *probingLink) Reserve(least, most int) (*transport.Header, []byte) {
	if !l.decide() {
		return nil, nil
	}
	return l.networkLink.Reserve(least, most)
}

func (l *probingLink) Wake() {
	if l.decide() {
		l.networkLink.Wake()
	}
}

func (l *probingLink) ReceiveZeroCopy(id uint32, room []byte) {
	if receiver, ok := l.networkLink.(transport.ZeroCopyReceiver); ok && l.decided {
		receiver.ReceiveZeroCopy(id, room)
	}
}

func (l *probingLink) EndZeroCopyReceive(id uint32) {
	if receiver, ok := l.networkLink.(transport.ZeroCopyReceiver); ok {
		receiver.EndZeroCopyReceive(id)
	}
}
