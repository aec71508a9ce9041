package netif

import (
	"net/netip"
	"slices"
	"testing"
)

func TestLoopbackIsListedWithItsSubnet(t *testing.T) {
	if all, err := List(); err != nil || !slices.Contains(all, Address{netip.MustParsePrefix("127.0.0.1/8"), "lo", true}) {
		t.Errorf("got %v, %v", all, err)
	}
}
