package network

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

const overFabric = "--mca btl ofi,self --mca ofi_provider "

func TestFabricProviders(t *testing.T) {
	testenv.Tool(t, "fi_info")
	program := prefix.Compile(t, "../pressure/testdata/pressure.c", "-O2")
	for _, options := range []string{"tcp", "udp", "shm", "shm --mca ofi_queue_size 4096", "sockets --mca ofi_queue_size 0", "tcp --mca btl_openib_flags 9",
		"tcp --mca ofi_queue_size 0 --mca unexpected_limit 0 -x FI_OFI_RXM_MSG_TX_SIZE=2 -x FI_OFI_RXM_MSG_RX_SIZE=2"} {
		t.Run(options, func(t *testing.T) {
			for _, name := range strings.Fields("halo busy-peer ordering") {
				r := prefix.Run(t, 3, append(strings.Fields(overFabric+options), program, name, "0.02")...).MustSucceed(t)
				if !strings.Contains(r.Stdout, "ok "+name) || r.Stderr != "" {
					t.Error(r)
				}
			}
		})
	}
}

func TestProvidersLeaveTheProcessAlone(t *testing.T) {
	testenv.Tool(t, "fi_info")
	program := prefix.Compile(t, "testdata/untouched.c")
	for _, provider := range []string{"tcp", "shm", "sockets"} {
		prefix.Run(t, 2, append(strings.Fields(overFabric+provider), program)...).MustSucceed(t)
	}
}

func TestMissingProviderIsNamed(t *testing.T) {
	testenv.Tool(t, "fi_info")
	r := prefix.Run(t, 2, append(strings.Fields(overFabric+"tpc"), prefix.Compile(t, "testdata/untouched.c"))...)
	if r.Status == 0 || !strings.Contains(r.Stderr, `libfabric has no provider "tpc"`) {
		t.Error(r)
	}
}

func TestGoProgramsReachTheFabricWithCgo(t *testing.T) {
	testenv.Tool(t, "fi_info")
	for cgo, complaint := range map[string]string{"1": "", "0": "built without cgo"} {
		program := filepath.Join(t.TempDir(), "heat")
		prefix.Exec(t, []string{"CGO_ENABLED=" + cgo}, "go", "build", "-buildvcs=false", "-o", program, "../../examples/heat").MustSucceed(t)
		r := prefix.Run(t, 2, append(strings.Fields(overFabric+"tcp -wdir "+filepath.Dir(program)), program)...)
		if _, err := os.Stat(program + ".png"); (err == nil && r.Status == 0) != (complaint == "") || !strings.Contains(r.Stderr, complaint) {
			t.Errorf("with CGO_ENABLED=%s: %v", cgo, r)
		}
	}
}

func TestFabricOutlivesACutRail(t *testing.T) {
	testenv.Tool(t, "fi_info")
	cutEachWay(t, "--decoy 200 200", func(t *testing.T, cut func(string) func()) {
		testbed.AwaitCarriers(t)
		j := start(t, "flow", across(overFabric+"tcp")...)
		j.awaitData("r1")
		j.awaitData("r2")
		defer cut("r1")()
		j.awaitOutput("r1 failed on the way to rank")
		j.awaitData("r2")
		j.stop()
	})
}

func TestPeerWithoutAFabricIsReachedByTCP(t *testing.T) {
	testenv.Tool(t, "fi_info")
	onHosts(t, "900", func(t *testing.T) {
		testbed.AwaitCarriers(t)
		const script = `[ $PMI_RANK != 1 ] || export OMPI_MCA_btl=^ofi; exec "$@"`
		program := prefix.Compile(t, "../pressure/testdata/pressure.c", "-O2")
		r := prefix.Run(t, 4, append(across("--mca ofi_provider tcp"), "sh", "-c", script, "sh", program, "ordering", "0.02")...).MustSucceed(t)
		if !strings.Contains(r.Stdout, "ok ordering") || !strings.Contains(r.Stderr, "can't reach rank 1 through libfabric's tcp") || strings.Contains(r.Stderr, "reach rank 3") {
			t.Error(r)
		}
	})
}
