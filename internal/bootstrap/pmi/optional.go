package pmi

// A rank that begins with MPI_Session_init puts FieldOptional in its init, since other ranks may have no
// use for MPI. It sends CommandRequireAll, which has no reply, once it does need them all.
const (
	FieldOptional     = "s" // as short as FieldPID has left room for
	CommandRequireAll = "highball_insist"
)
