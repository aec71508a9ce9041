package libfabric

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
)

// The compiler holds each field and constant of abi.h against libfabric's own header.
func TestDeclarationsMatchTheHeader(t *testing.T) {
	if _, err := os.Stat("/usr/include/rdma/fabric.h"); err != nil {
		testenv.Lacks(t, "libfabric's headers")
	}
	ours, err := os.ReadFile("abi.h")
	if err != nil {
		t.Fatal(err)
	}
	source := "#include \"abi.h\"\n"
	for _, header := range strings.Fields("fabric fi_cm fi_domain fi_endpoint fi_errno fi_rma") {
		source += "#include <rdma/" + header + ".h>\n"
	}
	checks := 0
	same := func(a, b string) {
		source += fmt.Sprintf("_Static_assert(%s == %s, %q);\n", a, b, a)
		checks++
	}
	for _, m := range regexp.MustCompile(`#define LF_(\w+) `).FindAllStringSubmatch(string(ours), -1) {
		if m[1] != "API_VERSION" {
			same("LF_"+m[1], "FI_"+m[1])
		}
	}
	var open []string
	opening, member := regexp.MustCompile(`struct lf_(\w+) \{`), regexp.MustCompile(`\(\*(\w+)\)\(|(\w+)[,;]`)
	for line := range strings.Lines(string(ours)) {
		if m := opening.FindStringSubmatch(line); m != nil {
			open = append(open, m[1])
			continue
		}
		if strings.Contains(line, "}") {
			open = open[:len(open)-1]
		}
		members := member.FindAllStringSubmatch(line, -1)
		if strings.Contains(line, "(*") {
			members = members[:1]
		} else if len(open) == 0 || strings.Contains(line, ")") {
			continue
		}
		for _, m := range members {
			name := open[len(open)-1]
			theirs := map[bool]string{true: name, false: "fi_" + name}[strings.HasPrefix(name, "fid")]
			same(fmt.Sprintf("offsetof(struct lf_%s, %s)", name, m[1]+m[2]), fmt.Sprintf("offsetof(struct %s, %s)", theirs, m[1]+m[2]))
		}
	}
	compile := exec.Command("cc", "-fsyntax-only", "-I.", "-xc", "-")
	compile.Stdin = strings.NewReader(source)
	if output, err := compile.CombinedOutput(); err != nil || checks < 150 {
		t.Errorf("%d checks: %v\n%s", checks, err, output)
	}
}

func TestChoiceOfProviderAndNICs(t *testing.T) {
	ip := netip.MustParseAddr
	software := []candidate{
		{"tcp;ofi_rxm", "10.0.0.0/8", "eth0", ip("fe80::1")}, {"tcp;ofi_rxm", "10.0.0.0/8", "eth0", ip("10.0.0.1")},
		{"tcp;ofi_rxm", "fd00::/8", "eth0", ip("fd00::1")}, {"tcp;ofi_rxm", "172.17.0.0/16", "docker0", ip("172.17.0.1")},
		{"tcp;ofi_rxm", "127.0.0.0/8", "lo", ip("127.0.0.1")}, {"udp;ofi_rxd", "10.0.0.0/8", "eth0", ip("10.0.0.1")},
	}
	both := append(slices.Clone(software), candidate{provider: "verbs;ofi_rxm", device: "mlx5_0"}, candidate{provider: "verbs;ofi_rxm", device: "mlx5_1"},
		candidate{provider: "verbs;ofi_rxd", device: "mlx5_0-dgram"})
	for _, c := range []struct {
		options    Options
		candidates []candidate
		want       []int
	}{
		{Options{}, software, nil},
		{Options{}, both, []int{6, 7}},
		{Options{Software: true}, both, []int{6, 7}},
		{Options{Software: true}, software, []int{1}},
		{Options{}, []candidate{{provider: "efa", fabric: "efa-direct", device: "efa_0-rdm"}, {provider: "efa", fabric: "efa", device: "efa_0-rdm"}}, []int{1}},
		{Options{Provider: "tcp", OneHost: true}, software, []int{4}},
	} {
		c.options.Allows = func(name string, _ netip.Addr) bool { return name != "docker0" }
		if got := c.options.choose(c.candidates); !slices.Equal(got, c.want) {
			t.Errorf("%+v: chose %v, want %v", c.options, got, c.want)
		}
	}
}

func TestBoundRegionsCloseBeforeTheirEndpoint(t *testing.T) {
	const endpoint, region, domain = 1, 2, 3
	for bound, want := range map[bool][]uintptr{false: {endpoint, region, domain}, true: {region, endpoint, domain}} {
		var closed []uintptr
		err := closeInOrder(func(object uintptr) error {
			if bound && object == endpoint && !slices.Contains(closed, region) {
				return errInUse
			}
			closed = append(closed, object)
			return nil
		}, endpoint, map[uintptr]int{region: 1}, domain)
		if err != nil || !slices.Equal(closed, want) {
			t.Errorf("closed %v, want %v: %v", closed, want, err)
		}
	}
}
