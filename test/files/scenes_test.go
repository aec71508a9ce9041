package files

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

func TestHardConditions(t *testing.T) {
	program := prefix.Compile(t, "testdata/scenes.c", "-pthread")
	run := func(t *testing.T, ranks int, scene, path string) prefix.Result {
		options := []string{"--oversubscribe"}
		if scene == "slow" { // elsewhere, so short a limit would report a rank that only lacks a CPU
			options = append(options, "--mca", "stall_report_after", "0.5")
		}
		return prefix.Run(t, ranks, append(options, program, scene, path)...)
	}
	passes := func(ranks int, scene string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			if result := run(t, ranks, scene, path).MustSucceed(t); result.Stderr != "" {
				t.Error(result)
			}
		}
	}
	reports := func(scene, pattern string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			result := run(t, 2, scene, path+"\x1b[2J")
			pattern = strings.ReplaceAll(pattern, "FILE", `file "\S*/data\\x1b\[2J"`)
			if result.Status == 0 || !regexp.MustCompile(pattern).MatchString(result.Stderr) || strings.Contains(result.Stderr, "\x1b") {
				t.Errorf("want %s, got %v", pattern, result)
			}
		}
	}
	var group sync.WaitGroup
	for name, test := range map[string]func(t *testing.T, path string){
		"short write":     passes(3, "limited"),
		"rank 0 computes": passes(3, "computing"),
		"slow disk":       passes(2, "slow"),
		"freed requests":  passes(1, "outrun"),
		"refused buffer":  passes(3, "refused"),
		"skipped call":    reports("skipped", `MPI_File_write_all on FILE, waiting for rank 1 +\S*scenes.c:\d+`),
		"skipped start":   reports("skipped_start", `MPI_Wait for MPI_File_iwrite_all on FILE, waiting for rank 1`),
		"mismatch":        reports("mismatched", `rank 1 called MPI_File_close where rank 0 called MPI_File_write_all: .* on FILE`),
		"over 2 GiB":      func(t *testing.T, _ string) { passes(1, "huge")(t, "/dev/zero") },
		"full disk": func(t *testing.T, path string) {
			testenv.Root(t)
			const script = `mount -t tmpfs -o size=256k tmpfs "${3%/*}" && exec "$1" --oversubscribe -n 3 "$2" full "$3"`
			prefix.Exec(t, nil, testenv.Tool(t, "unshare"), "--mount", "sh", "-c", script, "sh", prefix.Bin(t, "mpirun"), program, path).MustSucceed(t)
		},
		"unprivileged user": func(t *testing.T, path string) {
			testenv.Root(t)
			for _, err := range []error{
				os.WriteFile(path, []byte("xxxx"), 0o644), os.Chmod(filepath.Dir(path), 0o755), os.Chmod(filepath.Join(path, "../.."), 0o755),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
			passes(2, "unprivileged")(t, path)
		},
	} {
		// These jobs mostly sleep, so t.Parallel's one for each CPU would be slow.
		group.Go(func() { t.Run(name, func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "data")) }) })
	}
	group.Wait()
}

func TestTheSharedPointerServesOtherHostsWhileItsRankComputes(t *testing.T) {
	testbed.Run(t, "1000", func(t *testing.T) {
		program, dir := prefix.Compile(t, "testdata/scenes.c", "-pthread"), t.TempDir()
		prefix.Run(t, 3, "--mca", "plm_rsh_agent", testbed.Agent, "-H", "hosta:1,hostb:2", "--bind-to", "none",
			program, "computing", filepath.Join(dir, "data")).MustSucceed(t)
		if left := must(os.ReadDir(dir)); len(left) > 0 {
			t.Errorf("the job left %v", left)
		}
	})
}
