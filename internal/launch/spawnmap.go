package launch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/internal/dynamic/service"
	"github.com/highball-mpi/highball/internal/launch/hostlist"
	"github.com/highball-mpi/highball/internal/launch/placement"
)

// A spawnHost is a host on which a family of jobs may spawn.
type spawnHost struct {
	hostlist.Host
	Local bool
	Free  int // slots; below 0 if it is oversubscribed
}

// A spawnMap places a spawned job. Its ranks take the free slots of each host in turn, and any that are
// left over go round the hosts. They are not bound, since they share hosts with jobs that come and go.
type spawnMap struct {
	names  *hostlist.Names
	hosts  []spawnHost // the parent's host first
	strict bool        // --nooversubscribe

	counts     []int // by program
	hostOfRank []int // indices of hosts
}

// A quota is how many ranks of a program go to a host before any host gets more.
type quota struct{ host, ranks int }

func (s *spawnMap) add(p service.Program, dir string) error {
	quotas, err := s.quotasFor(p, dir)
	if err != nil {
		return err
	}
	room := 0
	for _, q := range quotas {
		room += max(q.ranks, s.hosts[q.host].Free)
	}
	count := p.Count
	if soft := p.Hint("soft"); soft != "" {
		if count, err = softCount(soft, min(p.Count, placement.MaxRanks), room); err != nil {
			return err
		}
	}
	if count > placement.MaxRanks-len(s.hostOfRank) {
		return fmt.Errorf("a job can have at most %d ranks", placement.MaxRanks)
	}
	if s.strict && count > room {
		return fmt.Errorf("%d processes of %q were asked for, but %d slots are free, and mpirun was told not to oversubscribe", count, p.Argv[0], room)
	}
	var hostOfRank []int
	for _, q := range quotas {
		hostOfRank = append(hostOfRank, slices.Repeat([]int{q.host}, min(q.ranks, count-len(hostOfRank)))...)
	}
	for i := 0; len(hostOfRank) < count; i++ {
		hostOfRank = append(hostOfRank, quotas[i%len(quotas)].host)
	}
	for _, b := range hostOfRank {
		s.hosts[b].Free--
	}
	s.counts, s.hostOfRank = append(s.counts, count), append(s.hostOfRank, hostOfRank...)
	return nil
}

// quotasFor reads the info keys that name hosts as mpirun reads -H and --hostfile.
func (s *spawnMap) quotasFor(p service.Program, dir string) (quotas []quota, err error) {
	var spec hostlist.Spec
	if list := p.Hint("host", "add-host"); list != "" {
		spec.Hosts = []string{list}
	}
	if file := p.Hint("hostfile", "add-hostfile"); file != "" {
		spec.Hostfile = within(dir, file)
	}
	if spec.Empty() {
		for i, b := range s.hosts {
			quotas = append(quotas, quota{i, max(b.Free, 0)})
		}
		return quotas, nil
	}
	hosts, err := s.names.Select(nil, spec)
	if err == nil && len(hosts) == 0 {
		err = errors.New("the info leaves no host to start on")
	}
	for _, host := range hosts {
		i := slices.IndexFunc(s.hosts, func(b spawnHost) bool { return s.names.Same(b.Name, host.Name) })
		if i < 0 {
			b := spawnHost{host, s.names.Local(host.Name), cmp.Or(host.Slots, 1)}
			if b.Local {
				b.Name = s.names.Self
			}
			i, s.hosts = len(s.hosts), append(s.hosts, b)
		}
		quotas = append(quotas, quota{i, cmp.Or(host.Slots, max(s.hosts[i].Free, 0))})
	}
	return quotas, err
}

// within makes a path of the parent's absolute.
func within(dir, path string) string {
	if filepath.IsAbs(path) || dir == "" {
		return path
	}
	return dir + "/" + path
}

// softCount returns the largest number up to most that a list of triplets allows and that there is
// room for, or failing that the least.
func softCount(list string, most, room int) (int, error) {
	best, allowsNone := 0, false
	for triplet := range strings.SplitSeq(list, ",") {
		var n []int
		for field := range strings.SplitSeq(triplet, ":") {
			value, err := strconv.ParseInt(strings.TrimSpace(field), 10, 32)
			if n = append(n, int(value)); err != nil || len(n) > 3 || len(n) == 3 && value == 0 {
				return 0, fmt.Errorf("soft is %.60q, but must be a list of A, A:B or A:B:STEP", list)
			}
		}
		first, last, step := n[0], n[min(1, len(n)-1)], 1
		if len(n) == 3 {
			step = n[2]
		}
		for count := 0; count <= most; count++ {
			switch {
			case (count-first)%step != 0 || (count-first)*step < 0 || (last-count)*step < 0:
			case count == 0:
				allowsNone = true
			case best == 0, count <= room && (count > best || best > room), count > room && best > count:
				best = count
			}
		}
	}
	if best == 0 && !allowsNone {
		return 0, fmt.Errorf("soft is %.60q, which allows no number of processes up to maxprocs, %d", list, most)
	}
	return best, nil
}
