package bootstrap

// A launcher's mapping can't be taken on trust. Hydra leaves out one that is too long for a
// value, and some versions of Slurm describe an arbitrary distribution as one rank a node.
// So each rank holds it against what the launcher said about its own host. The ranks must then
// all take the same course, which costs a fence; only if one of them has doubts do they pay for
// reading every rank's host.

import (
	"slices"
	"strconv"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

const (
	doubtKey = "highball-doubt" // belongs to no rank
	hostKey  = "highball-host"
)

// A site is what a launcher's variables say about this host. Zero values are unknown.
type site struct {
	cluster string // within which the launcher's names for jobs are unique
	host    string // equal for exactly the ranks of this host
	ranks   []int  // in order
	count   int    // of the ranks
	cpus    int    // that they have between them
}

func hydraSite(environ []string, launcherPID int) site {
	count, _ := strconv.Atoi(Getenv(environ, "MPI_LOCALNRANKS"))
	return site{host: launcherHost(launcherPID), count: count}
}

func (s site) admits(local []int) bool {
	return (s.ranks == nil || slices.Equal(s.ranks, local)) && (s.count == 0 || s.count == len(local))
}

// findHosts sets the mapping. All ranks call it.
func (j *Job) findHosts(c *client, here site) error {
	text, err := c.lookUp(pmi.MappingKey)
	if err != nil && !isRefusal(err) {
		return err
	}
	if j.mapping, err = pmi.ParseMapping(text); err != nil {
		return j.exchangeHosts(here.host) // every rank has read the same
	}
	switch local := j.LocalRanks(); {
	case !here.admits(local):
		// A launcher may refuse the key if another rank has put it already.
		if err := c.publish(doubtKey, "1"); err != nil && !isRefusal(err) {
			return err
		}
	case len(local) == j.Size:
		return nil // every rank is here, and finds the same
	}
	if err := c.fence(); err != nil {
		return err
	}
	if _, err := c.lookUp(doubtKey); isRefusal(err) {
		return nil
	} else if err != nil {
		return err
	}
	return j.exchangeHosts(here.host)
}

// exchangeHosts sets the mapping from each rank's own name for its host. All ranks call it.
func (j *Job) exchangeHosts(host string) error {
	if err := j.Put(hostKey, digest(host)); err != nil {
		return err
	}
	if err := j.Fence(); err != nil {
		return err
	}
	return j.mapHosts(func(rank int) (string, error) { return j.Get(rank, hostKey) })
}

// mapHosts sets the mapping, numbering hosts in the order of their first ranks.
func (j *Job) mapHosts(hostOf func(rank int) (string, error)) error {
	var hosts []int
	numbers := make(map[string]int)
	for rank := range j.Size {
		name, err := hostOf(rank)
		if err != nil {
			return err
		}
		if _, seen := numbers[name]; !seen {
			numbers[name] = len(numbers)
		}
		hosts = append(hosts, numbers[name])
	}
	j.mapping = pmi.NewMapping(hosts)
	return nil
}
