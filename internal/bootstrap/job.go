// Package bootstrap tells a process which rank of which job it is, and lets ranks exchange
// a few strings before they can talk to each other. It speaks PMI-1, which mpirun, Hydra and
// Slurm all serve, and PMIx if its caller can load libpmix.
package bootstrap

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// maxKey leaves room in a launcher's key for the rank.
const maxKey = pmi.MaxKey - 16

// Job is one rank's view of its job. Its methods may be called from any goroutine.
type Job struct {
	Rank, Size int
	AppNum     int // which of the launcher's programs this rank runs

	// Name is the same for all ranks and unique on the host: at most 40 letters, digits and
	// dashes. Under mpirun it can't be guessed.
	Name string

	// LauncherPID is an ancestor of all the ranks on this host, or 0 if none is known.
	LauncherPID int

	// Oversubscribed is set if the launcher says that it gave this host's ranks fewer CPUs than
	// there are ranks. Its own affinity would not show that.
	Oversubscribed bool

	// Universe is how many processes could usefully run in all, or 0 if the launcher does not say.
	Universe int

	// ParentSite is set if the job was spawned. It names the network stack of its parents' root.
	ParentSite string

	mapping  pmi.Mapping
	launcher launcher
	mpirun   *client // the launcher, if it is ours
}

// A launcher provides the services that span the job.
type launcher interface {
	put(key, value string) error
	get(rank int, key string) (string, error)
	fence() error
	abort(code int)
	finalize() error
}

// BaseName returns the part of a job's name that stays the same when its ranks leave and join again.
func BaseName(name string) string {
	base, _, _ := strings.Cut(name, "-")
	return base
}

// NewName returns a job name that can't be guessed: the generator is the runtime's ChaCha8,
// seeded by the kernel, and unlike crypto/rand it adds nothing to a rank's start-up.
func NewName() string { return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()) }

// HostOf returns a number that is equal for exactly the ranks that share a host.
func (j *Job) HostOf(rank int) int { return j.mapping.HostOf(rank) }

// Hosts returns how many hosts the job has.
func (j *Job) Hosts() int {
	hosts := make(map[int]bool)
	for rank := range j.Size {
		hosts[j.HostOf(rank)] = true
	}
	return len(hosts)
}

// LocalRanks returns the ranks on this host in order, this one among them.
func (j *Job) LocalRanks() []int { return j.mapping.RanksOn(j.HostOf(j.Rank), j.Size) }

// Put publishes a value under this rank, which all ranks can get after the next Fence. Both strings
// are printable ASCII with no space or "="; a key has 1 to 47 bytes and a value up to 1023.
func (j *Job) Put(key, value string) error {
	if err := errors.Join(checkWord("key", key, 1, maxKey), checkWord("value", value, 0, pmi.MaxValue)); err != nil {
		return err
	}
	return j.launcher.put(key, value)
}

// Get returns the value that a rank put before the last Fence. PMI takes one request at a time,
// so it may wait for another goroutine's Fence to end.
func (j *Job) Get(rank int, key string) (string, error) {
	if rank < 0 || rank >= j.Size {
		return "", fmt.Errorf("a job of %d ranks has no rank %d", j.Size, rank)
	}
	if err := checkWord("key", key, 1, maxKey); err != nil {
		return "", err
	}
	return j.launcher.get(rank, key)
}

// Fence returns when every rank has called it.
func (j *Job) Fence() error { return j.launcher.fence() }

// Notice shows the user one line of text: through mpirun, or else on standard error. It works
// while another goroutine is in Fence.
func (j *Job) Notice(text string) {
	text = strings.TrimSuffix(text, "\n")
	if j.mpirun == nil || j.mpirun.notice(text) != nil {
		_, _ = os.Stderr.WriteString(text + "\n")
	}
}

// Abort prints message, if there is one, as a line on standard error, has the launcher end
// the job with code as its status, and exits. It works while another goroutine is in Fence.
func (j *Job) Abort(code int, message string) {
	if message != "" {
		_, _ = os.Stderr.WriteString(strings.TrimSuffix(message, "\n") + "\n")
	}
	j.launcher.abort(code)
	os.Exit(pmi.ExitStatus(code))
}

// Close tells the launcher that this rank has finalized, so that its exit is no failure.
func (j *Job) Close() error { return j.launcher.finalize() }

func checkWord(what, word string, least, limit int) error {
	if len(word) < least || len(word) >= limit {
		return fmt.Errorf("a PMI %s has %d to %d bytes, not %d", what, least, limit-1, len(word))
	}
	if strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' || r == '=' }) {
		return fmt.Errorf("the PMI %s %q is not printable ASCII without spaces and \"=\"", what, word)
	}
	return nil
}
