package mpi_test

import (
	"flag"
	"testing"
)

// TestMain runs every test twice, unless -cpu says otherwise: with ranks that are oversubscribed,
// and with ranks that spin as if each had a CPU. RunLocal tells the two apart by GOMAXPROCS.
func TestMain(m *testing.M) {
	if err := flag.Set("test.cpu", "2,16"); err != nil {
		panic(err)
	}
	m.Run()
}
