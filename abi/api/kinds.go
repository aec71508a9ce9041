package api

import (
	"path"
	"slices"
	"strings"
)

// A Kind is what a parameter means. Kinds that share a C type differ in how they are checked,
// or in how they translate to another ABI or to Fortran.
type Kind struct {
	Name    string
	Shape   Shape
	C       string // its C type
	Large   string // its C type in a large-count function, if that differs
	Null    string // a handle's null value
	Checked bool   // an integer that the core checks or converts on the way in
	Named   string // patterns, without MPI_, for its values that each ABI chooses; the rest are plain
	Bits    bool   // a value is a union of the named ones
	Instead string // likewise for the pointers that may stand for a whole array of it
	Narrow  bool   // it is as wide as a pointer in C, but a default INTEGER in Fortran
}

// A Shape is a way of passing a value in C.
type Shape int

// The shapes.
const (
	Number   Shape = iota // by value, or by pointer if it is written
	Handle                // likewise
	Status                // always by pointer
	Memory                // void *: the program's data
	Address               // void *: a place where the library stores a pointer
	Word                  // void *: a value that is only handed back; an integer in Fortran
	Text                  // char *
	Texts                 // an array of char *, or of such arrays
	Callback              // a pointer to a function
	Local                 // stays in the front
)

const specialBuffers = "BOTTOM IN_PLACE BUFFER_AUTOMATIC"

var kinds = []*Kind{
	{Name: "int", C: "int"},
	{Name: "int_c", C: "int", Large: "MPI_Count"},
	{Name: "aint", C: "MPI_Aint"},
	{Name: "aint_c", C: "MPI_Aint", Large: "MPI_Count"},
	{Name: "aint_int", C: "MPI_Aint", Narrow: true},
	{Name: "fint", C: "MPI_Fint"}, // a handle, as Fortran knows it
	{Name: "offset", C: "MPI_Offset"},
	{Name: "viewdisp", C: "MPI_Offset", Named: "DISPLACEMENT_CURRENT"},
	{Name: "ticks", C: "MPI_Count"},
	{Name: "double", C: "double"},
	{Name: "bool", C: "int", Checked: true},                      // LOGICAL in Fortran
	{Name: "count", C: "int", Large: "MPI_Count", Checked: true}, // as a result, MPI_UNDEFINED if it does not fit
	{Name: "narrowcount", C: "int", Checked: true},               // a count that no form widens
	{Name: "bigcount", C: "MPI_Count", Checked: true},            // one that is wide in every form
	{Name: "displ", C: "int", Large: "MPI_Aint"},                 // of a block in a collective, or a window's unit
	{Name: "length", C: "int", Checked: true},                    // of an array
	{Name: "strlen", C: "int"},                                   // of the output string that is its part
	{Name: "bufsize", C: "int", Checked: true},                   // of a string: C counts its terminator, Fortran does not
	{Name: "index", C: "int", Named: "UNDEFINED"},                // into an array: Fortran counts from 1
	{Name: "content", C: "int"},                                  // an argument of a datatype's constructor
	{Name: "weight", C: "int", Instead: "UNWEIGHTED WEIGHTS_EMPTY"},

	{Name: "rank", C: "int", Named: "PROC_NULL ANY_SOURCE ROOT UNDEFINED"},
	{Name: "range", C: "int"},
	{Name: "dest", C: "int", Named: "PROC_NULL"},
	{Name: "source", C: "int", Named: "PROC_NULL ANY_SOURCE"},
	{Name: "root", C: "int", Named: "PROC_NULL ROOT"},
	{Name: "tag", C: "int"},
	{Name: "anytag", C: "int", Named: "ANY_TAG"},
	{Name: "color", C: "int", Named: "UNDEFINED"},

	{Name: "amode", C: "int", Bits: true, Named: "MODE_[ACDERSUW]*"},
	{Name: "assert", C: "int", Bits: true, Named: "MODE_NO*"},
	{Name: "combiner", C: "int", Named: "COMBINER_*"},
	{Name: "comparison", C: "int", Named: "IDENT CONGRUENT SIMILAR UNEQUAL"},
	{Name: "darg", C: "int", Named: "DISTRIBUTE_DFLT_DARG"},
	{Name: "distribution", C: "int", Named: "DISTRIBUTE_[BCN]*"},
	{Name: "errorcode", C: "int", Named: "SUCCESS ERR_* T_ERR_*"},
	{Name: "errcodes", C: "int", Named: "SUCCESS ERR_*", Instead: "ERRCODES_IGNORE"},
	{Name: "keyval", C: "int", Named: "KEYVAL_INVALID TAG_UB IO HOST WTIME_IS_GLOBAL APPNUM LASTUSEDCODE " +
		"UNIVERSE_SIZE WIN_BASE WIN_DISP_UNIT WIN_SIZE WIN_CREATE_FLAVOR WIN_MODEL"},
	{Name: "locktype", C: "int", Named: "LOCK_*"},
	{Name: "order", C: "int", Named: "ORDER_*"},
	{Name: "splittype", C: "int", Named: "COMM_TYPE_* UNDEFINED"},
	{Name: "threadlevel", C: "int", Named: "THREAD_*"},
	{Name: "topology", C: "int", Named: "CART GRAPH DIST_GRAPH UNDEFINED"},
	{Name: "typeclass", C: "int", Named: "TYPECLASS_*"},
	{Name: "whence", C: "int", Named: "SEEK_*"},

	{Name: "bind", C: "int", Named: "T_BIND_*"},
	{Name: "ordering", C: "MPI_T_source_order", Named: "T_SOURCE_*"},
	{Name: "pvarclass", C: "int", Named: "T_PVAR_CLASS_*"},
	{Name: "safety", C: "MPI_T_cb_safety", Named: "T_CB_*"},
	{Name: "scope", C: "int", Named: "T_SCOPE_*"},
	{Name: "verbosity", C: "int", Named: "T_VERBOSITY_*"},

	{Name: "comm", Shape: Handle, C: "MPI_Comm", Null: "MPI_COMM_NULL"},
	{Name: "datatype", Shape: Handle, C: "MPI_Datatype", Null: "MPI_DATATYPE_NULL"},
	{Name: "committed", Shape: Handle, C: "MPI_Datatype", Null: "MPI_DATATYPE_NULL"},
	{Name: "anytype", Shape: Handle, C: "MPI_Datatype", Null: "MPI_DATATYPE_NULL"}, // MPI_NO_OP ignores it
	{Name: "errhandler", Shape: Handle, C: "MPI_Errhandler", Null: "MPI_ERRHANDLER_NULL"},
	{Name: "file", Shape: Handle, C: "MPI_File", Null: "MPI_FILE_NULL"},
	{Name: "group", Shape: Handle, C: "MPI_Group", Null: "MPI_GROUP_NULL"},
	{Name: "info", Shape: Handle, C: "MPI_Info", Null: "MPI_INFO_NULL"},
	{Name: "message", Shape: Handle, C: "MPI_Message", Null: "MPI_MESSAGE_NULL"},
	{Name: "op", Shape: Handle, C: "MPI_Op", Null: "MPI_OP_NULL"},
	{Name: "reduction", Shape: Handle, C: "MPI_Op", Null: "MPI_OP_NULL"}, // an op that suits (datatype)
	{Name: "request", Shape: Handle, C: "MPI_Request", Null: "MPI_REQUEST_NULL"},
	{Name: "session", Shape: Handle, C: "MPI_Session", Null: "MPI_SESSION_NULL"},
	{Name: "win", Shape: Handle, C: "MPI_Win", Null: "MPI_WIN_NULL"},

	// The tool interface's handles are pointers in every ABI.
	{Name: "cvar", Shape: Handle, C: "MPI_T_cvar_handle", Null: "MPI_T_CVAR_HANDLE_NULL"},
	{Name: "enumtype", Shape: Handle, C: "MPI_T_enum", Null: "MPI_T_ENUM_NULL"},
	{Name: "event", Shape: Handle, C: "MPI_T_event_instance"},
	{Name: "pvar", Shape: Handle, C: "MPI_T_pvar_handle", Null: "MPI_T_PVAR_HANDLE_NULL"},
	{Name: "pvar_session", Shape: Handle, C: "MPI_T_pvar_session", Null: "MPI_T_PVAR_SESSION_NULL"},
	{Name: "registration", Shape: Handle, C: "MPI_T_event_registration"},

	// In each ABI, all three have one layout.
	{Name: "status", Shape: Status, C: "MPI_Status"},
	{Name: "fstatus", Shape: Status, C: "MPI_Fint"},
	{Name: "f08status", Shape: Status, C: "MPI_F08_status"},

	{Name: "buffer", Shape: Memory, C: "void", Named: specialBuffers},  // a bare address
	{Name: "bytes", Shape: Memory, C: "void", Named: specialBuffers},   // (size)
	{Name: "data", Shape: Memory, C: "void", Named: specialBuffers},    // (count datatype)
	{Name: "blocks", Shape: Memory, C: "void", Named: specialBuffers},  // (count datatype) for each rank
	{Name: "vblocks", Shape: Memory, C: "void", Named: specialBuffers}, // (counts displacements datatype)
	{Name: "wblocks", Shape: Memory, C: "void", Named: specialBuffers}, // (counts byte-displacements datatypes)
	{Name: "logical", Shape: Memory, C: "void"},                        // one LOGICAL of any size

	{Name: "pointer", Shape: Address, C: "void", Named: "BUFFER_AUTOMATIC"},
	{Name: "attribute", Shape: Address, C: "void"}, // a pointer in C, an integer in Fortran
	{Name: "attribute_int", Shape: Address, C: "void", Narrow: true},
	{Name: "attrvalue", Shape: Word, C: "void"},
	{Name: "attrvalue_int", Shape: Word, C: "void", Narrow: true},
	{Name: "state", Shape: Word, C: "void"},
	{Name: "state_int", Shape: Word, C: "void", Narrow: true},
	{Name: "object", Shape: Word, C: "void"}, // points to a handle, of the kind that a variable binds to

	{Name: "string", Shape: Text, C: "char"},
	{Name: "infokey", Shape: Text, C: "char"},
	{Name: "chars", Shape: Text, C: "char"}, // (bufsize or length): room for a string
	{Name: "command", Shape: Texts, C: "char *"},
	{Name: "args", Shape: Texts, C: "char *", Instead: "ARGV_NULL"}, // ends with NULL, or in Fortran a blank string
	{Name: "argslist", Shape: Texts, C: "char **", Instead: "ARGVS_NULL"},

	{Name: "user_function", Shape: Callback, C: "MPI_User_function", Large: "MPI_User_function_c"},
	{Name: "comm_errhandler_function", Shape: Callback, C: "MPI_Comm_errhandler_function"},
	{Name: "file_errhandler_function", Shape: Callback, C: "MPI_File_errhandler_function"},
	{Name: "session_errhandler_function", Shape: Callback, C: "MPI_Session_errhandler_function"},
	{Name: "win_errhandler_function", Shape: Callback, C: "MPI_Win_errhandler_function"},
	{Name: "comm_copy_attr_function", Shape: Callback, C: "MPI_Comm_copy_attr_function", Named: "COMM_NULL_COPY_FN COMM_DUP_FN"},
	{Name: "type_copy_attr_function", Shape: Callback, C: "MPI_Type_copy_attr_function", Named: "TYPE_NULL_COPY_FN TYPE_DUP_FN"},
	{Name: "win_copy_attr_function", Shape: Callback, C: "MPI_Win_copy_attr_function", Named: "WIN_NULL_COPY_FN WIN_DUP_FN"},
	{Name: "copy_function", Shape: Callback, C: "MPI_Copy_function", Named: "NULL_COPY_FN DUP_FN"},
	{Name: "comm_delete_attr_function", Shape: Callback, C: "MPI_Comm_delete_attr_function", Named: "COMM_NULL_DELETE_FN"},
	{Name: "type_delete_attr_function", Shape: Callback, C: "MPI_Type_delete_attr_function", Named: "TYPE_NULL_DELETE_FN"},
	{Name: "win_delete_attr_function", Shape: Callback, C: "MPI_Win_delete_attr_function", Named: "WIN_NULL_DELETE_FN"},
	{Name: "delete_function", Shape: Callback, C: "MPI_Delete_function", Named: "NULL_DELETE_FN"},
	{Name: "grequest_query_function", Shape: Callback, C: "MPI_Grequest_query_function"},
	{Name: "grequest_free_function", Shape: Callback, C: "MPI_Grequest_free_function"},
	{Name: "grequest_cancel_function", Shape: Callback, C: "MPI_Grequest_cancel_function"},
	{Name: "grequest_poll_function", Shape: Callback, C: "MPIX_Grequest_poll_function"},
	{Name: "grequest_wait_function", Shape: Callback, C: "MPIX_Grequest_wait_function"},
	{Name: "datarep_conversion_function", Shape: Callback, C: "MPI_Datarep_conversion_function",
		Large: "MPI_Datarep_conversion_function_c", Named: "CONVERSION_FN_NULL*"},
	{Name: "datarep_extent_function", Shape: Callback, C: "MPI_Datarep_extent_function"},
	{Name: "event_cb_function", Shape: Callback, C: "MPI_T_event_cb_function"},
	{Name: "event_free_cb_function", Shape: Callback, C: "MPI_T_event_free_cb_function"},
	{Name: "event_dropped_cb_function", Shape: Callback, C: "MPI_T_event_dropped_cb_function"},

	{Name: "argc", Shape: Local, C: "int"},
	{Name: "argv", Shape: Local, C: "char **"},
	{Name: "varargs", Shape: Local},
}

// Kinds returns every kind.
func Kinds() []*Kind { return slices.Clone(kinds) }

// Names reports whether the constant, such as MPI_PROC_NULL, is one of k's named values.
func (k *Kind) Names(constant string) bool {
	return slices.ContainsFunc(strings.Fields(k.Named), func(pattern string) bool {
		matched, _ := path.Match("MPI_"+pattern, constant)
		return matched
	})
}

// IsToolHandle reports whether k is a handle of the tool interface.
func (k *Kind) IsToolHandle() bool { return k.Shape == Handle && strings.HasPrefix(k.C, "MPI_T_") }

func kindNamed(name string) *Kind {
	return first(kinds, func(k *Kind) bool { return k.Name == name })
}
