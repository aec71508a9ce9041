package datatype

// The types that Go has too.
var (
	Byte       = scalar("MPI_BYTE", 1, BasicUint8, CategoryByte)
	Bool       = scalar("MPI_C_BOOL", 1, BasicUint8, CategoryLogical)
	Int8       = scalar("MPI_INT8_T", 1, BasicInt8, CategoryCInteger)
	Int16      = scalar("MPI_INT16_T", 2, BasicInt16, CategoryCInteger)
	Int32      = scalar("MPI_INT32_T", 4, BasicInt32, CategoryCInteger)
	Int64      = scalar("MPI_INT64_T", 8, BasicInt64, CategoryCInteger)
	Uint8      = scalar("MPI_UINT8_T", 1, BasicUint8, CategoryCInteger)
	Uint16     = scalar("MPI_UINT16_T", 2, BasicUint16, CategoryCInteger)
	Uint32     = scalar("MPI_UINT32_T", 4, BasicUint32, CategoryCInteger)
	Uint64     = scalar("MPI_UINT64_T", 8, BasicUint64, CategoryCInteger)
	Float32    = scalar("MPI_FLOAT", 4, BasicFloat32, CategoryFloat)
	Float64    = scalar("MPI_DOUBLE", 8, BasicFloat64, CategoryFloat)
	Complex64  = scalar("MPI_C_FLOAT_COMPLEX", 8, BasicComplex64, CategoryComplex)
	Complex128 = scalar("MPI_C_DOUBLE_COMPLEX", 16, BasicComplex128, CategoryComplex)
)

// The other types of C and C++.
var (
	Char                 = scalar("MPI_CHAR", 1, basicChar, CategoryCInteger)
	WChar                = scalar("MPI_WCHAR", 4, Opaque, Uncategorized)
	SignedChar           = scalar("MPI_SIGNED_CHAR", 1, BasicInt8, CategoryCInteger)
	Short                = scalar("MPI_SHORT", 2, BasicInt16, CategoryCInteger)
	Int                  = scalar("MPI_INT", 4, BasicInt32, CategoryCInteger)
	Long                 = scalar("MPI_LONG", 8, BasicInt64, CategoryCInteger)
	LongLong             = scalar("MPI_LONG_LONG", 8, BasicInt64, CategoryCInteger)
	UnsignedChar         = scalar("MPI_UNSIGNED_CHAR", 1, BasicUint8, CategoryCInteger)
	UnsignedShort        = scalar("MPI_UNSIGNED_SHORT", 2, BasicUint16, CategoryCInteger)
	Unsigned             = scalar("MPI_UNSIGNED", 4, BasicUint32, CategoryCInteger)
	UnsignedLong         = scalar("MPI_UNSIGNED_LONG", 8, BasicUint64, CategoryCInteger)
	UnsignedLongLong     = scalar("MPI_UNSIGNED_LONG_LONG", 8, BasicUint64, CategoryCInteger)
	LongDouble           = scalar("MPI_LONG_DOUBLE", 16, basicLongDouble, CategoryFloat)
	LongDoubleComplex    = scalar("MPI_C_LONG_DOUBLE_COMPLEX", 32, basicLongDoubleComplex, CategoryComplex)
	CxxBool              = scalar("MPI_CXX_BOOL", 1, BasicUint8, CategoryLogical)
	CxxFloatComplex      = scalar("MPI_CXX_FLOAT_COMPLEX", 8, BasicComplex64, CategoryComplex)
	CxxDoubleComplex     = scalar("MPI_CXX_DOUBLE_COMPLEX", 16, BasicComplex128, CategoryComplex)
	CxxLongDoubleComplex = scalar("MPI_CXX_LONG_DOUBLE_COMPLEX", 32, basicLongDoubleComplex, CategoryComplex)
)

// The types of MPI itself.
var (
	Packed = scalar("MPI_PACKED", 1, Opaque, Uncategorized)
	Aint   = scalar("MPI_AINT", 8, BasicInt64, CategoryMultiLanguage)
	Count  = scalar("MPI_COUNT", 8, BasicInt64, CategoryMultiLanguage)
	Offset = scalar("MPI_OFFSET", 8, BasicInt64, CategoryMultiLanguage)
)

// The types of Fortran, with gfortran's default kinds. A number in a name counts bytes.
var (
	Character       = scalar("MPI_CHARACTER", 1, BasicUint8, CategoryByte)
	Logical         = scalar("MPI_LOGICAL", 4, BasicInt32, CategoryLogical)
	Integer         = scalar("MPI_INTEGER", 4, BasicInt32, CategoryFortranInteger)
	Real            = scalar("MPI_REAL", 4, BasicFloat32, CategoryFloat)
	DoublePrecision = scalar("MPI_DOUBLE_PRECISION", 8, BasicFloat64, CategoryFloat)
	Complex         = scalar("MPI_COMPLEX", 8, BasicComplex64, CategoryComplex)
	DoubleComplex   = scalar("MPI_DOUBLE_COMPLEX", 16, BasicComplex128, CategoryComplex)
	Logical1        = scalar("MPI_LOGICAL1", 1, BasicInt8, CategoryLogical)
	Logical2        = scalar("MPI_LOGICAL2", 2, BasicInt16, CategoryLogical)
	Logical4        = scalar("MPI_LOGICAL4", 4, BasicInt32, CategoryLogical)
	Logical8        = scalar("MPI_LOGICAL8", 8, BasicInt64, CategoryLogical)
	Logical16       = scalar("MPI_LOGICAL16", 16, BasicInt128, CategoryLogical)
	Integer1        = scalar("MPI_INTEGER1", 1, BasicInt8, CategoryFortranInteger)
	Integer2        = scalar("MPI_INTEGER2", 2, BasicInt16, CategoryFortranInteger)
	Integer4        = scalar("MPI_INTEGER4", 4, BasicInt32, CategoryFortranInteger)
	Integer8        = scalar("MPI_INTEGER8", 8, BasicInt64, CategoryFortranInteger)
	Integer16       = scalar("MPI_INTEGER16", 16, BasicInt128, CategoryFortranInteger)
	Real2           = scalar("MPI_REAL2", 2, BasicFloat16, CategoryFloat)
	Real4           = scalar("MPI_REAL4", 4, BasicFloat32, CategoryFloat)
	Real8           = scalar("MPI_REAL8", 8, BasicFloat64, CategoryFloat)
	Real16          = scalar("MPI_REAL16", 16, BasicFloat128, CategoryFloat)
	Complex4        = scalar("MPI_COMPLEX4", 4, BasicComplex32, CategoryComplex)
	Complex8        = scalar("MPI_COMPLEX8", 8, BasicComplex64, CategoryComplex)
	Complex16       = scalar("MPI_COMPLEX16", 16, BasicComplex128, CategoryComplex)
	Complex32       = scalar("MPI_COMPLEX32", 32, BasicComplex256, CategoryComplex)
)

// The value-and-index pairs of MPI_MINLOC and MPI_MAXLOC.
var (
	FloatInt           = pair("MPI_FLOAT_INT", Float32, Int, BasicFloat32Int32)
	DoubleInt          = pair("MPI_DOUBLE_INT", Float64, Int, BasicFloat64Int32)
	LongInt            = pair("MPI_LONG_INT", Long, Int, BasicInt64Int32)
	TwoInt             = pair("MPI_2INT", Int, Int, BasicInt32Int32)
	ShortInt           = pair("MPI_SHORT_INT", Short, Int, BasicInt16Int32)
	LongDoubleInt      = pair("MPI_LONG_DOUBLE_INT", LongDouble, Int, BasicLongDoubleInt32)
	TwoReal            = pair("MPI_2REAL", Real, Real, BasicFloat32Float32)
	TwoDoublePrecision = pair("MPI_2DOUBLE_PRECISION", DoublePrecision, DoublePrecision, BasicFloat64Float64)
	TwoInteger         = pair("MPI_2INTEGER", Integer, Integer, BasicInt32Int32)
)

// The types that other MPIs have, and the standard has not. In a struct, a marker sets one bound.
var (
	LowerMarker      = &Type{name: "MPI_LB", recipe: recipe{combiner: CombinerNamed}, dense: true, oneRun: true, stickyLow: true}
	UpperMarker      = &Type{name: "MPI_UB", recipe: recipe{combiner: CombinerNamed}, dense: true, oneRun: true, stickyHigh: true}
	TwoComplex       = pair("MPI_2COMPLEX", Complex, Complex, Opaque)
	TwoDoubleComplex = pair("MPI_2DOUBLE_COMPLEX", DoubleComplex, DoubleComplex, Opaque)

	Float16              = scalar("MPIX_C_FLOAT16", 2, BasicFloat16, CategoryFloat)
	ShortFloat           = scalar("MPIX_SHORT_FLOAT", 2, BasicFloat16, CategoryFloat)
	ShortFloatComplex    = scalar("MPIX_C_SHORT_FLOAT_COMPLEX", 4, BasicComplex32, CategoryComplex)
	CxxShortFloatComplex = scalar("MPIX_CXX_SHORT_FLOAT_COMPLEX", 4, BasicComplex32, CategoryComplex)
)

// AllPredefined returns every predefined type of the standard. Name tells them apart.
func AllPredefined() []*Type {
	return []*Type{
		Byte, Bool, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float32, Float64, Complex64,
		Complex128,
		Char, WChar, SignedChar, Short, Int, Long, LongLong, UnsignedChar, UnsignedShort, Unsigned,
		UnsignedLong, UnsignedLongLong, LongDouble, LongDoubleComplex, CxxBool, CxxFloatComplex,
		CxxDoubleComplex, CxxLongDoubleComplex,
		Packed, Aint, Count, Offset,
		Character, Logical, Integer, Real, DoublePrecision, Complex, DoubleComplex, Logical1, Logical2,
		Logical4, Logical8, Logical16, Integer1, Integer2, Integer4, Integer8, Integer16, Real2, Real4,
		Real8, Real16, Complex4, Complex8, Complex16, Complex32,
		FloatInt, DoubleInt, LongInt, TwoInt, ShortInt, LongDoubleInt, TwoReal, TwoDoublePrecision,
		TwoInteger,
	}
}

// ValueIndex returns the predefined pair of the two types, or nil if there is none.
func ValueIndex(value, index *Type) *Type {
	for _, t := range AllPredefined() {
		if t.category == CategoryPair && t.members[0] == value && t.members[1] == index {
			return t
		}
	}
	return nil
}

func scalar(name string, size int, basic Basic, category Category) *Type {
	t := &Type{
		size: size, extent: size, trueExtent: size, align: size, dense: true, oneRun: true, plain: true,
		layout: [1]span{{count: 1, size: size}}, elements: 1,
		name: name, basic: basic, category: category, recipe: recipe{combiner: CombinerNamed},
	}
	if category == CategoryComplex {
		t.align /= 2
	}
	t.uniform = t
	return t
}

func pair(name string, value, index *Type, basic Basic) *Type {
	var b builder
	b.add(value, 0, 1)
	b.add(index, max(value.size, index.align), 1)
	t := b.build()
	t.name, t.basic, t.category, t.uniform = name, basic, CategoryPair, t
	if basic == Opaque { // its values have no order
		t.category = Uncategorized
	}
	t.combiner, t.members = CombinerNamed, []*Type{value, index}
	return t
}
