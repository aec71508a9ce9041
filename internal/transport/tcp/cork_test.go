package tcp

import (
	"strings"
	"testing"
	"time"
)

// Each word is a burst, with h for a frame that is held and w for one that is written.
func TestABurstLikeTheLastLeavesInOneWrite(t *testing.T) {
	for _, want := range []string{
		"w w w w",
		"wwwhh whhhw whhhw hhhhw hhhhw",
		"ww ww ww hw hw",
		"wwwhh w whhhw w whhhw",         // a lone frame between bursts is not held
		"www whw whw hhw h whw whw hhw", // or only once
		"www whwhh whh whw",
	} {
		var f forecast
		var got []string
		for polls, burst := range strings.Fields(want) {
			word, held := "", false
			for range burst {
				held = f.add(uint64(polls), held, func() time.Duration { return 0 })
				word += map[bool]string{true: "h", false: "w"}[held]
			}
			got = append(got, word)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
