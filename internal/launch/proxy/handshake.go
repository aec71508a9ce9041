package proxy

import (
	"bufio"
	"bytes"
	"fmt"
	"net/netip"
	"slices"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/multipath"
	"github.com/highball-mpi/highball/internal/netif"
	"github.com/highball-mpi/highball/internal/param"
	release "github.com/highball-mpi/highball/internal/version"
)

// A new proxy speaks first, with a line that its parent picks out from whatever login scripts
// print. The parent writes nothing before that, since those scripts may read too. Then come a
// setup and its reply, and the rest is a multipath connection. Every release has this same banner,
// with 0.2.0's word for a proxy, and the same RemoteFlag, so that each can name another's version.
const banner = "highball deputy, version "

type setup struct {
	Host     int
	Secret   multipath.Secret
	Settings control.Settings
}

type setupReply struct {
	Ports []netip.AddrPort
	Error string
}

func version() string { return release.Number + "/" + control.Fingerprint() }

func awaitBanner(r *bufio.Reader) error {
	for {
		line, err := r.ReadSlice('\n')
		if err != nil && err != bufio.ErrBufferFull {
			return err
		}
		if theirs, ok := bytes.CutPrefix(line, []byte(banner)); ok {
			if theirs = bytes.TrimSpace(theirs); string(theirs) != version() {
				return fmt.Errorf("its Highball is version %.80q, and this one is %q; --prefix chooses another there", theirs, version())
			}
			return nil
		}
	}
}

// usable returns those of a host's addresses that the user allows and another host might reach.
func usable(all []netif.Address, params param.Values) []netif.Address {
	return slices.DeleteFunc(slices.Clone(all), func(a netif.Address) bool {
		return !a.Addr().IsGlobalUnicast() || !params.AllowsInterface(a.Device, a.Addr())
	})
}
