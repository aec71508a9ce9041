// Package doctor checks hosts for highball doctor. It runs a real job with one rank on each host,
// so it meets whatever a user's job would.
package doctor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/highball-mpi/highball/cmd/highball/commands"
	"github.com/highball-mpi/highball/internal/launch/cmdline"
)

// ExamineFlag is the first argument on which this program must call Examine.
const ExamineFlag = "--highball-examine"

// Run checks the hosts that mpirun's options name, and prints what it finds. Anything to fix is an error.
func Run(options []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := checkOptions(options, self); err != nil {
		return err
	}
	// The user's options come after the defaults, and so win.
	job := exec.Command(filepath.Join(filepath.Dir(self), "mpirun"), slices.Concat(
		[]string{"--timeout", "120", "--mca", "path_timeout", "5"}, options,
		[]string{"--map-by", "ppr:1:node", "--bind-to", "none", "--mca", "btl", "self,sm,tcp", self, ExamineFlag})...)
	var output, complaints bytes.Buffer
	job.Stdout, job.Stderr = &output, &complaints
	started := time.Now()
	failure := job.Run()
	if _, ran := errors.AsType[*exec.ExitError](failure); failure != nil && !ran {
		return fmt.Errorf("doctor needs mpirun beside it: %w", failure)
	}
	var findings []finding
	for line := range bytes.Lines(output.Bytes()) {
		var f finding // other lines are those of login scripts
		if start := bytes.IndexByte(line, '{'); start >= 0 && json.Unmarshal(line[start:], &f) == nil && f.Check != "" {
			findings = append(findings, f)
		}
	}
	findSlowHosts(findings)
	findings = append(findings, judgeJob(findings, failure != nil, strings.TrimSpace(complaints.String()), time.Since(started)))
	return report(findings)
}

// checkOptions refuses what would start another job than the doctor's. Other mistakes are left to mpirun.
func checkOptions(options []string, self string) error {
	command, err := cmdline.Parse(append(slices.Clone(options), self), os.Environ())
	switch {
	case err != nil:
	case command.Help || command.Version || command.Placement.DryRun:
		return commands.UsageError("doctor must start a job, but its options say not to")
	case command.Programs[0].Argv[0] != self:
		return commands.UsageError(fmt.Sprintf("doctor takes no program, but was given %q; name hosts with --hostfile or -H", command.Programs[0].Argv[0]))
	case command.Programs[0].Count > 0 || command.Placement.File != "":
		return commands.UsageError("doctor starts one rank on each host, so it takes no -n or rankfile; name hosts with --hostfile or -H")
	}
	return nil
}

func judgeJob(findings []finding, failed bool, complaints string, took time.Duration) finding {
	hosts := 0
	for _, f := range findings {
		if f.Check == "copy" {
			hosts++
		}
	}
	switch {
	case !failed && hosts == 0:
		return finding{Check: "launch", Text: "the job ran, but no host's report arrived", Fix: "leave out options that divert the ranks' output"}
	case !failed:
		return finding{Check: "launch", Text: strings.TrimSpace(fmt.Sprintf("a job on %s ran in %.1f s\n%s", countOf(hosts, "host"), took.Seconds(), complaints))}
	case strings.Contains(complaints, "no path from"):
		return finding{Check: "rails", Text: complaints,
			Fix: "let the hosts reach each other over TCP; behind a firewall, open some ports and name them with btl_tcp_port_min_v4 and btl_tcp_port_range_v4"}
	case strings.Contains(complaints, "can't start on"):
		return finding{Check: "launch", Text: complaints,
			Fix: "each host must let you in with no prompt (try `ssh HOST true`), and have Highball at this same path"}
	}
	return finding{Check: "launch", Text: complaints, Fix: "mend what mpirun names, and run doctor again"}
}

// findSlowHosts compares hosts with each other, since nothing says how fast a network should be.
func findSlowHosts(findings []finding) {
	var speeds []float64
	for _, f := range findings {
		if f.Speed > 0 {
			speeds = append(speeds, f.Speed)
		}
	}
	slices.Sort(speeds)
	for i, f := range findings {
		if f.Speed > 0 && f.Speed < speeds[len(speeds)/2]/2 {
			findings[i].Fix = fmt.Sprintf("most hosts reach %.0f Mbit/s; look at the cables and link speeds of these two (`ethtool NIC`)", speeds[len(speeds)/2])
		}
	}
}
