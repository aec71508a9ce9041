package main

import (
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/comm"
)

// memoryKinds are the kinds of memory that a buffer may be in.
const memoryKinds = "mpi,system"

// assertions are the promises that a program can make about a communicator. It remembers
// them, though matching is as quick without.
var assertions = []string{
	"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
	"mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering",
}

// takeHints keeps those hints that a communicator knows, and ignores the rest.
func (a *annex) takeHints(hints *info) {
	if hints == nil {
		return
	}
	for _, key := range assertions {
		if value, _ := hints.get(key); slices.Contains([]string{"true", "false"}, strings.TrimSpace(value)) {
			a.hints.set(key, strings.TrimSpace(value))
		}
	}
	a.hints.takeMemoryAssertion(hints)
}

func (i *info) takeMemoryAssertion(hints *info) {
	if hints == nil {
		return
	}
	const key = "mpi_assert_memory_alloc_kinds"
	if value, found := hints.get(key); found && !slices.ContainsFunc(strings.Split(value, ","), isUnknownMemory) {
		i.set(key, value)
	}
}

func isUnknownMemory(kind string) bool {
	kind, _, _ = strings.Cut(strings.TrimSpace(kind), ":") // a restrictor may follow
	return !slices.Contains(strings.Split(memoryKinds, ","), kind)
}

func mpiCommSetInfo(c *comm.Comm, hints *info) error {
	annexOf(c).takeHints(hints)
	return nil
}

func mpiCommGetInfo(c *comm.Comm) (*info, error) {
	used, err := mpiInfoDup(&annexOf(c).hints)
	for _, key := range assertions {
		if _, found := used.get(key); !found {
			used.set(key, "false")
		}
	}
	used.set("mpi_memory_alloc_kinds", memoryKinds)
	return used, err
}
