package launch

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/launch/cmdline"
	"github.com/highball-mpi/highball/internal/launch/hostlist"
	"github.com/highball-mpi/highball/internal/launch/placement"
	"github.com/highball-mpi/highball/internal/topology/hwloc"
)

// planner gathers what placement needs from the files and the environment.
type planner struct {
	placement.Request
	names *hostlist.Names
	index *hostlist.Index // numbers hosts
	hosts []placement.Host

	logins  map[string]hostlist.Host // by name, for their users and ports
	offered map[int]int              // for each host, the sum of the slots that programs gave it with -H
}

// makePlan places a job, and shows of it what was asked for. In a dry run, that is all there is to do.
func makePlan(command *cmdline.Command, tree *tree) (*placement.Plan, error) {
	options := command.Placement
	names, err := hostlist.NewNames(options.DryRun)
	if err != nil {
		return nil, err
	}
	p := planner{Request: options.Request, names: names, index: names.NewIndex(), logins: make(map[string]hostlist.Host), offered: make(map[int]int)}
	if err := p.gather(command); err != nil {
		return nil, err
	}
	tree.logins = p.logins
	machine, err := hwloc.Load(command.Getenv)
	if err != nil {
		return nil, err
	}
	for i := range p.hosts {
		p.hosts[i].Machine = machine // a host that is not contacted is taken to be like this one
	}
	plan, err := p.place()
	for !options.DryRun {
		unseen := p.unseen(plan, tree)
		if len(unseen) == 0 {
			break
		}
		if err := tree.grow(unseen); err != nil {
			return nil, err
		}
		for i, host := range p.hosts {
			if h := tree.byName[host.Name]; h != nil {
				p.hosts[i].Machine = h.Machine
			}
		}
		plan, err = p.place()
	}
	if err != nil {
		return nil, err
	}
	if options.DisplayAllocation {
		fmt.Print(plan.DisplayAllocation())
	}
	if options.DisplayMap || options.DryRun && !options.ReportBindings && !options.DisplayAllocation {
		fmt.Print(plan.DisplayMap())
	}
	if options.ReportBindings {
		fmt.Fprint(os.Stderr, plan.ReportBindings(os.Getpid()))
	}
	return plan, nil
}

// unseen returns the other hosts that a plan uses, and whose machines are still only guessed.
// With no plan, a wrong guess about any host may be why.
func (p *planner) unseen(plan *placement.Plan, tree *tree) (unseen []hostlist.Host) {
	hosts := p.hosts
	if plan != nil {
		hosts = plan.Hosts
	}
	for _, host := range hosts {
		if !host.Local && tree.byName[host.Name] == nil {
			unseen = append(unseen, p.logins[host.Name])
		}
	}
	return unseen
}

// place settles the slots of a host that several programs name. Open MPI 4 takes the last
// count, and 5 their sum, which is needed only if the last is too small.
func (p *planner) place() (*placement.Plan, error) {
	plan, err := placement.Place(p.hosts, p.Request)
	if err == nil || len(p.Counts) == 1 {
		return plan, err
	}
	hosts := slices.Clone(p.hosts)
	for i, slots := range p.offered {
		hosts[i].Slots = slots
	}
	return placement.Place(hosts, p.Request)
}

func (p *planner) gather(command *cmdline.Command) error {
	allocation, err := p.names.Allocation(command.Getenv)
	if err == nil && len(allocation) == 0 {
		allocation, err = p.names.Select(nil, hostlist.Spec{Hostfile: command.DefaultHostfile})
	}
	if err != nil {
		return err
	}
	for _, host := range allocation {
		p.declare(host)
	}
	if p.Map.InSequence() {
		return p.readLists(command.Programs)
	}
	for _, program := range command.Programs {
		spec := program.Hosts
		hosts, err := p.names.Select(allocation, spec)
		if err != nil {
			return err
		}
		var own []int
		if !spec.Empty() {
			for _, host := range hosts {
				i := p.declare(host)
				own = append(own, i)
				if len(allocation) == 0 && spec.Hostfile == "" {
					p.offered[i] += host.Slots
				}
			}
		}
		p.Counts, p.Hosts = append(p.Counts, program.Count), append(p.Hosts, own)
	}
	if p.ByRankfile() {
		return p.readPins()
	}
	p.defaultToLocal()
	return nil
}

func (p *planner) defaultToLocal() {
	if p.Bare = len(p.hosts) == 0; p.Bare {
		p.declare(hostlist.Host{Name: p.names.Self})
	}
}

// declareSlots gives each entry's host a slot for it.
func (p *planner) declareSlots(entries []hostlist.Entry) {
	for _, e := range entries {
		if _, relative := hostlist.Relative(e.Host); !relative {
			i := p.declare(hostlist.Host{Name: e.Host})
			p.hosts[i].Slots++
		}
	}
}

// declare returns a host's number.
func (p *planner) declare(host hostlist.Host) int {
	i, isNew := p.index.Add(host.Name)
	if isNew {
		p.hosts = append(p.hosts, placement.Host{Name: host.Name, Local: p.names.Local(host.Name)})
		if p.hosts[i].Local {
			p.hosts[i].Name = p.names.Self
		}
	}
	name := p.hosts[i].Name
	p.logins[name] = hostlist.Host{Name: name, User: cmp.Or(host.User, p.logins[name].User), Port: cmp.Or(host.Port, p.logins[name].Port)}
	p.hosts[i].Slots = cmp.Or(host.Slots, host.MaxSlots, p.hosts[i].Slots)
	return i
}

// readPins reads the rankfile. If nothing else names hosts, it does, with a slot for each line.
func (p *planner) readPins() error {
	entries, err := hostlist.ReadRankfile(p.File)
	if err != nil {
		return err
	}
	if len(p.hosts) == 0 {
		p.declareSlots(entries)
	}
	p.defaultToLocal()
	for _, e := range entries {
		pin, err := p.locate(e)
		if err != nil {
			return err
		}
		p.Pins = append(append(p.Pins, make([]placement.Pin, e.Rank-len(p.Pins))...), pin)
	}
	return nil
}

// readLists gives each program its hosts as they were listed, repeats and all. A program that
// lists none goes on where the one before it stopped.
func (p *planner) readLists(programs []cmdline.Program) error {
	allocated := len(p.hosts) > 0
	var list []placement.Pin
	for i := range p.hosts {
		list = append(list, placement.Pin{Host: i})
	}
	for n, program := range programs {
		spec := program.Hosts
		if spec.Empty() && n == 0 {
			spec.Hostfile = p.File
		}
		if !spec.Empty() {
			entries, err := p.sequence(spec)
			if err != nil {
				return err
			}
			if !allocated {
				p.declareSlots(entries)
			}
			list = make([]placement.Pin, len(entries))
			for i, e := range entries {
				if list[i], err = p.locate(e); err != nil {
					return err
				}
			}
		}
		p.Counts, p.Lists = append(p.Counts, program.Count), append(p.Lists, list)
		list = list[min(len(list), program.Count):]
	}
	p.defaultToLocal()
	return nil
}

func (p *planner) sequence(spec hostlist.Spec) (entries []hostlist.Entry, err error) {
	if len(spec.Hosts) == 0 {
		return hostlist.ReadSequence(spec.Hostfile)
	}
	for item := range strings.SplitSeq(strings.Join(spec.Hosts, ","), ",") {
		hosts, err := p.names.Select(nil, hostlist.Spec{Hosts: []string{item}})
		if err != nil {
			return nil, err
		}
		for _, host := range hosts {
			entries = append(entries, hostlist.Entry{Host: host.Name, File: "-H", Line: len(entries) + 1})
		}
	}
	return entries, nil
}

func (p *planner) locate(e hostlist.Entry) (placement.Pin, error) {
	pin := placement.Pin{Slot: e.Slot, Where: fmt.Sprintf("%s:%d", e.File, e.Line)}
	var ok bool
	if pin.Host, ok = hostlist.Relative(e.Host); ok {
		if pin.Host >= len(p.hosts) {
			return pin, fmt.Errorf("%s: there is no %s: the job has hosts +n0 to +n%d", pin.Where, e.Host, len(p.hosts)-1)
		}
	} else if pin.Host, ok = p.index.Find(e.Host); !ok {
		return pin, fmt.Errorf("%s: %s is not among the job's hosts", pin.Where, e.Host)
	}
	return pin, nil
}
