package deputy

import (
	"bufio"
	"bytes"
	"fmt"
	"net/netip"
	"slices"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/session"
	"github.com/highball-mpi/highball/internal/param"
	release "github.com/highball-mpi/highball/internal/version"
)

// A new deputy speaks first, with a line that its parent picks out from whatever login scripts
// print. The parent writes nothing before that, since those scripts may read too. Then come a
// welcome and an answer, and the rest is a session.
const greeting = "highball deputy, version "

type welcome struct {
	Host     int
	Secret   session.Secret
	Settings control.Settings
}

type answer struct {
	Ports []netip.AddrPort
	Error string
}

func version() string { return release.Number + "/" + control.Fingerprint() }

func awaitGreeting(r *bufio.Reader) error {
	for {
		line, err := r.ReadSlice('\n')
		if err != nil && err != bufio.ErrBufferFull {
			return err
		}
		if theirs, ok := bytes.CutPrefix(line, []byte(greeting)); ok {
			if theirs = bytes.TrimSpace(theirs); string(theirs) != version() {
				return fmt.Errorf("its Highball is version %.80q, and this one is %q; --prefix chooses another there", theirs, version())
			}
			return nil
		}
	}
}

// usable returns those of a host's addresses that the user allows and another host might reach.
func usable(all []session.Address, params param.Values) []session.Address {
	return slices.DeleteFunc(slices.Clone(all), func(a session.Address) bool {
		return !a.Addr().IsGlobalUnicast() || !params.AllowsInterface(a.Device, a.Addr())
	})
}
