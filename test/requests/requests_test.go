// Package requests tests that requests complete, and hold no more memory than they need, in real jobs.
// Their pace and the cost of long arrays are tested in the simulator, in internal/comm.
package requests

import (
	"strings"
	"testing"

	"github.com/highball-mpi/highball/test/prefix"
)

func TestScenes(t *testing.T) {
	program := prefix.Compile(t, "testdata/scenes.c", "-O1")
	const tcp = "--mca btl tcp,self --mca btl_tcp_if_include lo "
	for _, command := range []string{
		"JOB exchange",
		"JOB loop allreduce", "JOB loop bcast", "JOB loop read", "JOB loop size", "JOB loop probe", "JOB loop status",
		"--mca fiber off JOB loop allreduce",
		"JOB copies replace", "JOB copies ireplace", "JOB copies attached", "JOB copies automatic", tcp + "JOB copies attached",
		"JOB pieces attached", "JOB pieces automatic", "JOB pieces partitioned", "JOB pieces reductions",
		"JOB arrays waitsome", "JOB arrays testsome", "JOB arrays waitany", "JOB arrays testany",
	} {
		t.Run(command, func(t *testing.T) {
			arguments := []string{"--wdir", t.TempDir()}
			for word := range strings.FieldsSeq(command) {
				arguments = append(arguments, strings.Replace(word, "JOB", program, 1))
			}
			if r := prefix.Run(t, 2, arguments...).MustSucceed(t); r.Stdout != "played\nplayed\n" || r.Stderr != "" {
				t.Error(r)
			}
		})
	}
}
