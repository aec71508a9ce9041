package tcp

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// A card says how to reach a process.
type card struct {
	host  string
	stack string // equal for processes that share a network stack, whatever their hosts are called
	port  int    // of the listener that is bound to no interface
	nics  []nic
}

// A nic is an interface that the process may use.
type nic struct {
	name      string
	port      int // of its own listener, or else the card's
	addresses []netip.Prefix
}

func (n nic) loopback() bool { return n.addresses[0].Addr().IsLoopback() }

// encode leaves out the interfaces that do not fit.
func (c *card) encode() string {
	text := fmt.Sprintf("%s,%s,%d", url.QueryEscape(c.host), c.stack, c.port)
	for _, n := range c.nics {
		entry := fmt.Sprintf(";%s,%d", url.QueryEscape(n.name), n.port)
		for _, address := range n.addresses {
			entry += "," + address.String()
		}
		if len(text)+len(entry) > netmod.MaxCard {
			break
		}
		text += entry
	}
	return text
}

func parseCard(text string) (*card, error) {
	var errs []error
	name := func(field string) string {
		s, err := url.QueryUnescape(field)
		errs = append(errs, err)
		return s
	}
	port := func(field string) int {
		n, err := strconv.ParseUint(field, 10, 16)
		errs = append(errs, err)
		return int(n)
	}
	var c *card
	for entry := range strings.SplitSeq(text, ";") {
		fields := strings.Split(entry, ",")
		if len(fields) < 3 {
			return nil, fmt.Errorf("%q is no list of interfaces", text)
		}
		if c == nil {
			c = &card{host: name(fields[0]), stack: fields[1], port: port(fields[2])}
			continue
		}
		n := nic{name: name(fields[0]), port: port(fields[1])}
		for _, field := range fields[2:] {
			address, err := netip.ParsePrefix(field)
			n.addresses, errs = append(n.addresses, address), append(errs, err)
		}
		c.nics = append(c.nics, n)
	}
	if len(c.nics) == 0 {
		return nil, fmt.Errorf("%q names no interface", text)
	}
	return c, errors.Join(errs...)
}
