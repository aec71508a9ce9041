package bind

import (
	"testing"

	. "github.com/highball-mpi/highball/abi/standard"
)

func TestEveryPredefinedDatatypeExists(t *testing.T) {
	for i := 1; i < len(predefinedTypes); i++ {
		if name := HandleName(MPI_DATATYPE_NULL + handle(i)); name != "" && predefinedTypes[i].Type == nil {
			t.Errorf("%s has no type", name)
		}
	}
}
