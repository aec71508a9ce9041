package reduce

import "github.com/highball-mpi/highball/internal/datatype"

func vectorKernelFor(Code, datatype.Basic) vectorKernel { return nil }

func storeChangedKernel(int) vectorKernel { return nil }

var longDouble = binary128

// No type has x87 arithmetic here.
var float80Kernels, complex160Kernels kernels

func changesKernelFor(Code, datatype.Basic) vectorKernel { return nil }
