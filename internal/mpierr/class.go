package mpierr

import "fmt"

// A Class is one of the standard's error classes, numbered as in the standard ABI.
// It is an error itself, so errors.Is(err, Truncate) asks for an error's class.
type Class int

// The error classes.
const (
	Success Class = iota
	Buffer
	Count
	Type
	Tag
	Comm
	Rank
	Request
	Root
	Group
	Op
	Topology
	Dims
	Arg
	Unknown
	Truncate
	Other
	Intern
	Pending
	InStatus
	Access
	Amode
	Assert
	BadFile
	Base
	Conversion
	Disp
	DupDatarep
	FileExists
	FileInUse
	File
	InfoKey
	InfoNokey
	InfoValue
	Info
	IO
	Keyval
	Locktype
	Name
	NoMem
	NotSame
	NoSpace
	NoSuchFile
	Port
	Quota
	ReadOnly
	RMAAttach
	RMAConflict
	RMARange
	RMAShared
	RMASync
	Service
	Size
	Spawn
	UnsupportedDatarep
	UnsupportedOperation
	Win
	RMAFlavor
	ProcAborted
	ValueTooLarge
	Session
	Errhandler
	ABI
	Revoked // an extension, which the standard ABI has no number for
)

var classes = [...]struct{ name, meaning string }{
	Success:              {"MPI_SUCCESS", "no error"},
	Buffer:               {"MPI_ERR_BUFFER", "invalid buffer"},
	Count:                {"MPI_ERR_COUNT", "invalid count"},
	Type:                 {"MPI_ERR_TYPE", "invalid datatype"},
	Tag:                  {"MPI_ERR_TAG", "invalid tag"},
	Comm:                 {"MPI_ERR_COMM", "invalid communicator"},
	Rank:                 {"MPI_ERR_RANK", "invalid rank"},
	Request:              {"MPI_ERR_REQUEST", "invalid request"},
	Root:                 {"MPI_ERR_ROOT", "invalid root"},
	Group:                {"MPI_ERR_GROUP", "invalid group"},
	Op:                   {"MPI_ERR_OP", "invalid reduction operation"},
	Topology:             {"MPI_ERR_TOPOLOGY", "invalid process topology"},
	Dims:                 {"MPI_ERR_DIMS", "invalid dimensions"},
	Arg:                  {"MPI_ERR_ARG", "invalid argument"},
	Unknown:              {"MPI_ERR_UNKNOWN", "unknown error"},
	Truncate:             {"MPI_ERR_TRUNCATE", "message longer than its receive buffer"},
	Other:                {"MPI_ERR_OTHER", "error of no other class"},
	Intern:               {"MPI_ERR_INTERN", "fault inside the MPI library"},
	Pending:              {"MPI_ERR_PENDING", "request still pending"},
	InStatus:             {"MPI_ERR_IN_STATUS", "the statuses hold the errors"},
	Access:               {"MPI_ERR_ACCESS", "permission denied"},
	Amode:                {"MPI_ERR_AMODE", "invalid file access mode"},
	Assert:               {"MPI_ERR_ASSERT", "invalid assertion"},
	BadFile:              {"MPI_ERR_BAD_FILE", "invalid file name"},
	Base:                 {"MPI_ERR_BASE", "invalid base address"},
	Conversion:           {"MPI_ERR_CONVERSION", "data conversion failed"},
	Disp:                 {"MPI_ERR_DISP", "invalid displacement"},
	DupDatarep:           {"MPI_ERR_DUP_DATAREP", "data representation already registered"},
	FileExists:           {"MPI_ERR_FILE_EXISTS", "file exists"},
	FileInUse:            {"MPI_ERR_FILE_IN_USE", "file in use"},
	File:                 {"MPI_ERR_FILE", "invalid file handle"},
	InfoKey:              {"MPI_ERR_INFO_KEY", "invalid info key"},
	InfoNokey:            {"MPI_ERR_INFO_NOKEY", "no such info key"},
	InfoValue:            {"MPI_ERR_INFO_VALUE", "invalid info value"},
	Info:                 {"MPI_ERR_INFO", "invalid info object"},
	IO:                   {"MPI_ERR_IO", "input or output failed"},
	Keyval:               {"MPI_ERR_KEYVAL", "invalid attribute key"},
	Locktype:             {"MPI_ERR_LOCKTYPE", "invalid lock type"},
	Name:                 {"MPI_ERR_NAME", "no such published name"},
	NoMem:                {"MPI_ERR_NO_MEM", "out of memory"},
	NotSame:              {"MPI_ERR_NOT_SAME", "ranks disagree on a collective call"},
	NoSpace:              {"MPI_ERR_NO_SPACE", "no space left"},
	NoSuchFile:           {"MPI_ERR_NO_SUCH_FILE", "no such file"},
	Port:                 {"MPI_ERR_PORT", "invalid port"},
	Quota:                {"MPI_ERR_QUOTA", "quota exceeded"},
	ReadOnly:             {"MPI_ERR_READ_ONLY", "file is read-only"},
	RMAAttach:            {"MPI_ERR_RMA_ATTACH", "memory cannot be attached to the window"},
	RMAConflict:          {"MPI_ERR_RMA_CONFLICT", "conflicting accesses to a window"},
	RMARange:             {"MPI_ERR_RMA_RANGE", "access outside the window"},
	RMAShared:            {"MPI_ERR_RMA_SHARED", "memory cannot be shared"},
	RMASync:              {"MPI_ERR_RMA_SYNC", "one-sided call outside its epoch"},
	Service:              {"MPI_ERR_SERVICE", "invalid service name"},
	Size:                 {"MPI_ERR_SIZE", "invalid size"},
	Spawn:                {"MPI_ERR_SPAWN", "processes could not be started"},
	UnsupportedDatarep:   {"MPI_ERR_UNSUPPORTED_DATAREP", "unsupported data representation"},
	UnsupportedOperation: {"MPI_ERR_UNSUPPORTED_OPERATION", "unsupported operation"},
	Win:                  {"MPI_ERR_WIN", "invalid window"},
	RMAFlavor:            {"MPI_ERR_RMA_FLAVOR", "wrong kind of window"},
	ProcAborted:          {"MPI_ERR_PROC_ABORTED", "a peer process aborted"},
	ValueTooLarge:        {"MPI_ERR_VALUE_TOO_LARGE", "value too large for its result"},
	Session:              {"MPI_ERR_SESSION", "invalid session"},
	Errhandler:           {"MPI_ERR_ERRHANDLER", "invalid error handler"},
	ABI:                  {"MPI_ERR_ABI", "invalid use of the binary interface"},
	Revoked:              {"MPIX_ERR_REVOKED", "the communicator has been revoked"},
}

// Predefined reports whether c is one of the classes above.
func (c Class) Predefined() bool { return c >= 0 && int(c) < len(classes) }

// Name returns the class's name in C, such as MPI_ERR_RANK.
func (c Class) Name() string {
	if !c.Predefined() {
		return fmt.Sprintf("error class %d", int(c))
	}
	return classes[c].name
}

// Error says what the class means.
func (c Class) Error() string {
	if !c.Predefined() {
		return c.Name()
	}
	return classes[c].meaning
}
