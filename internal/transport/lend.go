package transport

// A ZeroCopySender is a link that can send long data from where it lies. Such data may overtake, and be
// overtaken by, other frames; so may a frame reserved with least below most.
type ZeroCopySender interface {
	// SendZeroCopy sends data in as many frames as the link likes. Each has the header h, with Word
	// advanced by the frame's place in data. It never refuses, and may be called from a Sink.
	SendZeroCopy(h Header, data []byte)

	// EndZeroCopySend ends the loans made under this ID, all of whose data has arrived.
	EndZeroCopySend(id uint32)
}

// A Lander is a sink that can take a payload with no copy.
type Lander interface {
	// Landing returns where the payload of a frame belongs, or nil if it must be delivered.
	Landing(h *Header, length int) []byte

	// Landed stands in for Deliver, once the payload is there.
	Landed(from int, h *Header, length int)
}

// A LandingSink is both.
type LandingSink interface {
	Sink
	Lander
}

// A ZeroCopyReceiver is a Lender's other end, that can have the data put straight where it belongs.
type ZeroCopyReceiver interface {
	// ReceiveZeroCopy comes before the frame that asks for all of room under this ID. It may be called from a Sink.
	ReceiveZeroCopy(id uint32, room []byte)

	// EndZeroCopyReceive ends that, once all has arrived.
	EndZeroCopyReceive(id uint32)
}
