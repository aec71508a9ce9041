package info

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestAnInfoAgreesWithAList(t *testing.T) {
	var i Info
	var list [][2]string
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 3000 {
		key, value := strconv.Itoa(random.IntN(1+step%20)), strconv.Itoa(step)
		switch at := slices.IndexFunc(list, func(pair [2]string) bool { return pair[0] == key }); {
		case random.IntN(2) == 0:
			if i.Delete(key) {
				list = slices.Delete(list, at, at+1)
			}
		case at >= 0:
			i.Set(key, value)
			list[at][1] = value
		default:
			i.Set(key, value)
			list = append(list, [2]string{key, value})
		}
		clone := i.Clone()
		if key, count := clone.Key(len(list)); key != "" || count != len(list) {
			t.Fatalf("step %d: there are %d keys, want %v", step, count, list)
		}
		for n, want := range list {
			key, _ := clone.Key(n)
			if value, _ := clone.Get(key); [2]string{key, value} != want {
				t.Fatalf("step %d: pair %d is %s=%s, want %v", step, n, key, value, want)
			}
		}
	}
}

func TestAnObjectReportsOnlyHintsThatItHasTaken(t *testing.T) {
	const memory = "mpi_assert_memory_alloc_kinds"
	for _, c := range []struct {
		hints            Hints
		creating         bool
		key, value, want string
	}{
		{ForComm, false, "mpi_assert_no_any_tag", " true ", "true"},
		{ForComm, false, "mpi_assert_no_any_tag", "yes", "false"},
		{ForComm, false, "no_locks", "true", ""},
		{ForComm, false, memory, "system,mpi:alloc_mem", "system,mpi:alloc_mem"},
		{ForComm, false, memory, "system,cuda", ""},
		{ForSession, true, MemoryKindsKey, "cuda", MemoryKinds},
		{ForWindow, false, "accumulate_ordering", "rar, waw", "rar,waw"},
		{ForWindow, false, "accumulate_ordering", "rar,", "rar,raw,war,waw"},
		{ForWindow, true, NoncontiguousKey, "true", "true"},
		{ForWindow, false, NoncontiguousKey, "true", "false"},
	} {
		var own Info
		c.hints.Take(&own, New(c.key, c.value), c.creating)
		c.hints.Take(&own, nil, c.creating)
		if got := c.hints.InUse(&own).Map()[c.key]; got != c.want {
			t.Errorf("given %s=%q, it reports %q, want %q", c.key, c.value, got, c.want)
		}
	}
}
