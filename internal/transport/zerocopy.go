package transport

// A ZeroCopySender is a link that can send long data from where it lies. Such data may overtake, and be
// overtaken by, other frames; so may a frame reserved with least below most.
type ZeroCopySender interface {
	// SendZeroCopy sends data in as many frames as the link likes. Each has the header h, with Word
	// advanced by the frame's place in data. It never refuses, and may be called from a Sink.
	SendZeroCopy(h Header, data []byte)

	// EndZeroCopySend releases the data that was sent under this ID, once all of it has arrived.
	EndZeroCopySend(id uint32)
}

// A Lander is a sink that lets a transport read a payload straight into its receive's buffer.
type Lander interface {
	// Landing returns where the payload of a frame belongs, or nil if it must be delivered.
	Landing(h *Header, length int) []byte

	// Landed stands in for Deliver, once the payload is there.
	Landed(from int, h *Header, length int)
}

// A LandingSink is what a network delivers to.
type LandingSink interface {
	Sink
	Lander
}

// A ZeroCopyReceiver is a link on which the sender can put long data straight into the receive's buffer.
type ZeroCopyReceiver interface {
	// ReceiveZeroCopy exposes room under this ID, ahead of the CTS that asks for all of it.
	// It may be called from a Sink.
	ReceiveZeroCopy(id uint32, room []byte)

	// EndZeroCopyReceive withdraws the buffer, once all has arrived.
	EndZeroCopyReceive(id uint32)
}
