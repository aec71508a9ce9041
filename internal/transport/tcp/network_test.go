package tcp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/transport/netmod"
)

func mustParse(t *testing.T, text string) *card {
	t.Helper()
	c, err := parseCard(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCardSurvivesItsEncoding(t *testing.T) {
	c := mustParse(t, "a,s,1;eth0,2,10.0.0.1/24,fd00::1/64")
	c.host, c.nics[0].name = "odd, host; =", "br;0,"
	if text := c.encode(); strings.ContainsAny(text, " =") || !reflect.DeepEqual(mustParse(t, text), c) {
		t.Errorf("%+v became %s", c, text)
	}
	c.nics = slices.Repeat(c.nics, 100)
	if text := c.encode(); len(text) > netmod.MaxCard || len(mustParse(t, text).nics) < 20 {
		t.Errorf("a long card became %s", text)
	}
}

func TestBadCardsAreRefused(t *testing.T) {
	for _, text := range []string{"", "a,s,1", "a,s,1;", "a,s,1;e,2", "a,s,65536;e,2,10.0.0.1/8", "a,s,1;e,2,10.0.0.1", "%z,s,1;e,2,10.0.0.1/8"} {
		if _, err := parseCard(text); err == nil {
			t.Errorf("%q passed", text)
		}
	}
}

func TestPlans(t *testing.T) {
	for _, c := range []struct{ name, near, far, want string }{
		{"two subnets", "e,1,10.1.0.1/24;f,2,10.2.0.1/24", "b,B,9;f,2,10.2.0.2/24;e,1,10.1.0.2/24",
			"0: 10.1.0.2:1; 1: 10.2.0.2:2; -1: 10.2.0.2:9; -1: 10.1.0.2:9"},
		{"one subnet pairs off", "e,1,10.1.0.1/24;f,2,10.1.0.2/24", "b,B,9;e,1,10.1.0.3/24;f,2,10.1.0.4/24",
			"0: 10.1.0.3:1 10.1.0.4:2; 1: 10.1.0.4:2 10.1.0.3:1; -1: 10.1.0.3:9; -1: 10.1.0.4:9"},
		{"addresses that lead back", "lo,9,127.0.0.1/8;docker0,1,172.17.0.1/16;e,2,10.1.0.1/24",
			"b,B,9;lo,9,127.0.0.2/8;docker0,1,172.17.0.1/16;e,2,10.1.0.2/24", "2: 10.1.0.2:2; -1: 10.1.0.2:9"},
		{"nothing else", "docker0,1,172.17.0.1/16", "b,B,9;docker0,1,172.17.0.1/16", ""},
		{"routed", "e,1,10.1.0.1/24", "b,B,9;e,1,10.2.0.2/24", "-1: 10.2.0.2:9"},
		{"two families are one rail", "e,1,10.1.0.1/24,fd00::1/64", "b,B,9;e,1,10.1.0.2/24,fd00::2/64",
			"0: 10.1.0.2:1 [fd00::2]:1; -1: 10.1.0.2:9; -1: [fd00::2]:9"},
		{"one stack", "e,1,10.1.0.1/24", "b,A,9;lo,9,127.0.0.1/8;e,1,10.1.0.1/24", "-1: 127.0.0.1:9 10.1.0.1:9"},
	} {
		n := &network{card: *mustParse(t, "a,A,9;"+c.near)}
		for _, i := range n.nics {
			for _, address := range i.addresses {
				n.own = append(n.own, address.Addr())
			}
		}
		var plans []string
		for _, p := range n.plansFor(mustParse(t, c.far)) {
			text := fmt.Sprint(p.nic, ":")
			for _, target := range p.targets {
				text += " " + target.to.String()
			}
			plans = append(plans, text)
		}
		if got := strings.Join(plans, "; "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}
