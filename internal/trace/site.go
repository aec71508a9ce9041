package trace

import "strings"

type siteKey struct {
	name, where string
	offset      uint64
}

// Site returns the number for calls of a function from one place: words, or else an offset in a file
// of code. Once there are too many, all new ones share a number.
func (r *Recorder) Site(name, where string, offset uint64) uint16 {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := siteKey{name, where, offset}
	number, known := r.siteNumber[key]
	if known || r.siteCount >= maxSites {
		return number
	}
	number = uint16(r.siteCount)
	entry := &r.sites[number]
	copy(entry.name[:], name)
	copy(entry.where[:], where)
	entry.offset = offset
	r.siteCount++
	r.siteNumber[key] = number
	r.roles[number] = roleOf(name)
	return number
}

// A role is what a function's calls mean, beyond the time that they take.
type role uint8

const (
	polls role = iota + 1
	finalizes
)

// roleOf goes by the name, in C or in Go.
func roleOf(function string) role {
	name := strings.ToLower(function)
	for _, part := range []string{"test", "iprobe", "improbe", "parrived", "get_status"} {
		if strings.Contains(name, part) {
			return polls
		}
	}
	if strings.HasSuffix(name, "finalize") {
		return finalizes
	}
	return 0
}
