// Package doctor runs highball doctor on hosts that are sound, and on some that are not.
package doctor

import (
	"regexp"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

func says(t *testing.T, r prefix.Result, healthy bool, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^`+pattern).MatchString(r.Stdout) || healthy && r.Status != 0 || !healthy && r.Status != 1 {
			t.Errorf("want %q, got %v", pattern, r)
		}
	}
}

func TestOneHost(t *testing.T) {
	highball := prefix.Bin(t, "highball")
	says(t, prefix.Exec(t, nil, "sh", "-c", `ulimit -n 200; exec "$0" doctor`, highball), false,
		`ok +launch +a job on 1 host ran`, `FIX +limits .*ulimit -Hn is 200.*\n +to fix: raise it to 1024`)
	says(t, prefix.Exec(t, nil, prefix.Compile(t, "../pressure/testdata/no_cma.c"), highball, "doctor"), false,
		`FIX +copy .*process_vm_readv: operation not permitted`)
}

func TestNoHostExaminedIsNeverOK(t *testing.T) {
	for options, complaint := range map[string]string{
		"true":            `no program, but was given "true"`,
		"-n 2":            "one rank on each host",
		"--do-not-launch": "must start a job",
		"--output-filename " + t.TempDir() + ":nocopy": "no host's report arrived",
	} {
		r := prefix.Exec(t, nil, prefix.Bin(t, "highball"), strings.Fields("doctor "+options)...)
		if r.Status == 0 || !strings.Contains(r.Stdout+r.Stderr, complaint) {
			t.Errorf("%s: want %q, got %v", options, complaint, r)
		}
	}
}

func TestTwoHosts(t *testing.T) {
	testbed.Run(t, "--decoy 400 100", func(t *testing.T) {
		testbed.AwaitCarriers(t)
		doctor := func(hosts string, environ ...string) prefix.Result {
			return prefix.Exec(t, environ, prefix.Bin(t, "highball"), "doctor", "--mca", "plm_rsh_agent", testbed.Agent, "--mca", "path_timeout", "1", "-H", hosts)
		}
		says(t, doctor("hosta:4,hostb:4"), true, `ok +launch +a job on 2 hosts`, `ok +rails +hosta: \d+ Mbit/s to hostb \(with headers: r1 \d+, r2 \d+\)`,
			`ok +copy +hosta, hostb: `, `ok +binding +hosta, hostb: `)
		says(t, doctor("hosta,hostc"), false, `FIX +launch .*hostc`)
		testbed.Silence(t, "hostb", "r2")
		says(t, doctor("hosta,hostb"), false, `FIX +rails +hosta: r2 does not reach hostb at 10\.`, `ok +rails +hosta: \d+ Mbit/s`)
		says(t, doctor("hosta,hostb", "OMPI_MCA_btl_tcp_if_exclude=r2"), true, `ok +rails +hosta: \d+ Mbit/s`)
		testbed.Silence(t, "hostb", "r1")
		says(t, doctor("hosta,hostb"), false, `FIX +rails .*no path from host`, `ok +limits +hosta, hostb: `)
	})
}
