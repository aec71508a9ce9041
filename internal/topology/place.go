package topology

import (
	"fmt"
	"slices"
	"strings"
)

// PlacesVariable is the environment variable in which a rank finds FormatPlaces of its host.
const PlacesVariable = "HIGHBALL_PLACES"

// Place says where on its host a rank is. Each field is the index of the one object that
// contains the rank's whole binding, or -1 if none does or the rank is unbound.
type Place struct {
	Package, NUMA int
	Cache         int // of the last level
}

// Nowhere returns the Place of an unbound rank.
func Nowhere() Place { return Place{-1, -1, -1} }

const placeFormat = "%d.%d.%d"

// FormatPlaces writes a host's places, in order of local rank, as "0.0.0*4,1.1.-1": a run of
// equal places is given once, with its length.
func FormatPlaces(places []Place) string {
	var text []byte
	for len(places) > 0 {
		p, run := places[0], 1
		for run < len(places) && places[run] == p {
			run++
		}
		text = fmt.Appendf(text, ","+placeFormat, p.Package, p.NUMA, p.Cache)
		if run > 1 {
			text = fmt.Appendf(text, "*%d", run)
		}
		places = places[run:]
	}
	return strings.TrimPrefix(string(text), ",")
}

// maxPlaces keeps a corrupt run length from taking all memory.
const maxPlaces = 1 << 20

// ParsePlaces reads what FormatPlaces wrote. The empty text has no places.
func ParsePlaces(text string) ([]Place, error) {
	if text == "" {
		return nil, nil
	}
	var places []Place
	for item := range strings.SplitSeq(text, ",") {
		if !strings.Contains(item, "*") {
			item += "*1"
		}
		var p Place
		var run int
		_, err := fmt.Sscanf(item+"\n", placeFormat+"*%d\n", &p.Package, &p.NUMA, &p.Cache, &run)
		if err != nil || min(p.Package, p.NUMA, p.Cache) < -1 || run < 1 || run > maxPlaces-len(places) {
			return nil, fmt.Errorf("%q is not of the form PACKAGE.NUMA.CACHE*RANKS", item)
		}
		places = append(places, slices.Repeat([]Place{p}, run)...)
	}
	return places, nil
}
