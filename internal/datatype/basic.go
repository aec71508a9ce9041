package datatype

// Basic is the machine arithmetic of a predefined type. Several types share each one:
// MPI_INT, MPI_INT32_T, MPI_INTEGER and MPI_LOGICAL are all BasicInt32.
type Basic uint8

// The kinds of arithmetic. A complex kind is named for its whole width, as in Go.
const (
	Opaque Basic = iota // bytes with no arithmetic
	BasicInt8
	BasicInt16
	BasicInt32
	BasicInt64
	BasicInt128
	BasicUint8
	BasicUint16
	BasicUint32
	BasicUint64
	BasicFloat16
	BasicFloat32
	BasicFloat64
	BasicFloat80 // x87 extended precision, in 16 bytes
	BasicFloat128
	BasicComplex32
	BasicComplex64
	BasicComplex128
	BasicComplex160 // two of BasicFloat80
	BasicComplex256

	// A value followed by an index, laid out as a C struct.
	BasicInt16Int32
	BasicInt32Int32
	BasicInt64Int32
	BasicFloat32Int32
	BasicFloat64Int32
	BasicLongDoubleInt32
	BasicFloat32Float32
	BasicFloat64Float64

	// Basics is the number of kinds.
	Basics
)

// A Category is one of the groups by which the standard says which reductions a type has.
type Category uint8

// The categories.
const (
	Uncategorized    Category = iota // MPI_PACKED and MPI_WCHAR
	CategoryCInteger                 // MPI_CHAR too, which the standard leaves out but other MPIs reduce
	CategoryFortranInteger
	CategoryMultiLanguage // MPI_AINT, MPI_OFFSET and MPI_COUNT
	CategoryFloat
	CategoryComplex
	CategoryLogical
	CategoryByte // and MPI_CHARACTER
	CategoryPair
)
