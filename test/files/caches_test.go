package files

import (
	"os"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

// Two bindfs mounts of one folder stand in for two NFS clients. The namespaces end them with the script.
func TestHostsWithStaleCaches(t *testing.T) {
	testenv.Root(t)
	if _, err := os.Stat("/dev/fuse"); err != nil {
		testenv.Lacks(t, "/dev/fuse")
	}
	const script = `cd "$1" && mkdir server a b || exit
		for client in a b; do "$2" -o attr_timeout=1000 server $client || exit; done
		for scene in $5; do "$3" --oversubscribe -n 2 "$4" $scene a b && echo $scene; done`
	scenes := "preallocate get_size seek seek_shared append reopen set_size grown overwritten separate_handles two_phase"
	r := prefix.Exec(t, nil, testenv.Tool(t, "unshare"), "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", script, "sh",
		t.TempDir(), testenv.Tool(t, "bindfs"), prefix.Bin(t, "mpirun"), prefix.Compile(t, "testdata/caches.c"), scenes)
	if strings.Join(strings.Fields(r.Stdout), " ") != scenes {
		t.Errorf("want %s to pass, got %v", scenes, r)
	}
}
