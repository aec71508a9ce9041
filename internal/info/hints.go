package info

import (
	"cmp"
	"slices"
	"strings"
)

// The kinds of memory that a buffer may be in, and the key under which every object reports them.
const (
	MemoryKindsKey = "mpi_memory_alloc_kinds"
	MemoryKinds    = "mpi,system"
)

// NoncontiguousKey asks that the parts of a shared window may lie apart.
const NoncontiguousKey = "alloc_shared_noncontig"

// Hints are those that one kind of object remembers and reports. But for NoncontiguousKey,
// Highball is as quick without them.
type Hints []hint

type hint struct {
	key, initial string
	valid        func(value string) bool
	fixed        bool // once the object exists
}

func flag(key string, fixed bool) hint {
	return hint{key, "false", func(value string) bool { return value == "true" || value == "false" }, fixed}
}

// listOf accepts a list of some of the words, each perhaps with a restrictor, as in mpi:alloc_mem.
func listOf(words string, restrictors bool) func(string) bool {
	return func(value string) bool {
		return !slices.ContainsFunc(strings.Split(value, ","), func(word string) bool {
			if restrictors {
				word, _, _ = strings.Cut(word, ":")
			}
			return !slices.Contains(strings.Split(words, ","), word)
		})
	}
}

func memoryAssertion(fixed bool) hint {
	return hint{"mpi_assert_memory_alloc_kinds", "", listOf(MemoryKinds, true), fixed}
}

// The hints of each kind of object.
var (
	ForComm = Hints{
		flag("mpi_assert_no_any_tag", false), flag("mpi_assert_no_any_source", false), flag("mpi_assert_exact_length", false),
		flag("mpi_assert_allow_overtaking", false), flag("mpi_assert_strict_persistent_collective_ordering", false),
		memoryAssertion(false),
	}
	ForSession = Hints{memoryAssertion(true)}
	ForWindow  = Hints{
		flag("no_locks", false),
		{"accumulate_ordering", "rar,raw,war,waw", listOf("none,rar,raw,war,waw", false), false},
		{"accumulate_ops", "same_op_no_op", listOf("same_op,same_op_no_op", false), false},
		{"mpi_accumulate_granularity", "0", listOf("0", false), false},
		flag("same_size", false), flag("same_disp_unit", false), flag(NoncontiguousKey, true),
		memoryAssertion(true),
	}
)

// Take copies to an object's own info those of the given hints that it knows, and ignores the rest.
func (h Hints) Take(own, given *Info, creating bool) {
	for _, hint := range h {
		value, found := given.Get(hint.key)
		if value = strings.Join(strings.Fields(value), ""); found && (creating || !hint.fixed) && hint.valid(value) {
			own.Set(hint.key, value)
		}
	}
}

// InUse returns what an object reports: the hints that it has taken, and the initial values of the others.
func (h Hints) InUse(own *Info) *Info {
	used := new(Info)
	for _, hint := range h {
		if taken, _ := own.Get(hint.key); taken != "" || hint.initial != "" {
			used.Set(hint.key, cmp.Or(taken, hint.initial))
		}
	}
	used.Set(MemoryKindsKey, MemoryKinds)
	return used
}
