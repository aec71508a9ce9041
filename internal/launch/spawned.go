package launch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/dynamic/service"
	"github.com/highball-mpi/highball/internal/launch/cmdline"
	"github.com/highball-mpi/highball/internal/launch/hostlist"
	"github.com/highball-mpi/highball/internal/launch/placement"
	"github.com/highball-mpi/highball/internal/launch/stdio"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/topology/hwloc"
)

// A spawnRequest tells the mpirun of a spawned job what to run.
type spawnRequest struct {
	service.Order
	Inherited *inherited // nil if no mpirun started this one
}

// inherited is what a spawned job takes over from its parents' command line.
type inherited struct {
	Hosts  []spawnHost
	Strict bool
	Params param.Values
	Env    service.Strings
	Output stdio.Style
	Prefix string
	FanOut int
}

// A spawnReply answers a spawnRequest.
type spawnReply struct {
	service.Reply
	RanksOn map[string]int // the ranks on each host
}

// A parentJob is a spawned job's link to the job that asked for it.
type parentJob struct {
	spawnRequest
	spawnReply
	hosts    []spawnHost // with this job's slots taken
	answered bool
}

// answer sends the reply, and reports whether the parent is still there to take it.
func (o *parentJob) answer() bool {
	o.answered = true
	return json.NewEncoder(os.Stdin).Encode(o.spawnReply) == nil
}

// refuse leaves it to the parents to tell the user why the job did not start.
func (o *parentJob) refuse(reason string) int {
	o.spawnReply = spawnReply{Reply: service.Failed(mpierr.New(mpierr.Spawn, "%s", reason))}
	o.answer()
	return 1
}

// runSpawned is Main for a job that a program has asked for.
func runSpawned() int {
	o := new(parentJob)
	if err := json.NewDecoder(os.Stdin).Decode(&o.spawnRequest); err != nil {
		return refuse(errors.Join(errors.New("got no job to start"), err))
	}
	_ = os.Chdir(string(o.Dir)) // this host may lack it
	command, err := o.command()
	if err != nil {
		return o.refuse(err.Error())
	}
	tree := newTree(command)
	defer tree.shutDown()
	plan, err := o.plan(tree)
	if err != nil {
		return o.refuse(err.Error())
	}
	return newController(command, plan, tree, o).run()
}

func (o *parentJob) command() (*cmdline.Command, error) {
	c, err := cmdline.Parse([]string{"spawned"}, os.Environ())
	if err != nil {
		return nil, err
	}
	c.Programs, c.InputRank, c.Timeout, c.PIDFile, c.Quiet = nil, cmdline.NoRank, 0, "", true
	if h := o.Inherited; h != nil {
		c.Params, c.Env, c.Output, c.Prefix, c.FanOut = h.Params, h.Env, h.Output, h.Prefix, h.FanOut
		c.Placement.NoOversubscribe = h.Strict
	}
	c.Output.Job, c.Output.NoJobID = os.Getpid(), false
	dir := string(o.Dir)
	for _, p := range o.Programs {
		program := cmdline.Program{Argv: p.Argv, Dir: dir, Env: strings.FieldsFunc(p.Hint("env"), func(r rune) bool { return r == '\n' })}
		if wdir := p.Hint("wdir"); wdir != "" {
			program.Dir = within(dir, wdir)
		}
		for _, directory := range filepath.SplitList(p.Hint("path")) {
			program.Path = append(program.Path, within(dir, directory))
		}
		c.Programs = append(c.Programs, program)
	}
	return c, nil
}

// plan places the job, and starts proxies on its other hosts.
func (o *parentJob) plan(tree *tree) (*placement.Plan, error) {
	names, err := hostlist.NewNames(false)
	if err != nil {
		return nil, err
	}
	machine, err := hwloc.Load(tree.command.Getenv)
	if err != nil {
		return nil, err
	}
	s := spawnMap{names: names, strict: tree.command.Placement.NoOversubscribe}
	if o.Inherited != nil {
		s.hosts = o.Inherited.Hosts
	} else {
		s.hosts = []spawnHost{{hostlist.Host{Name: names.Self}, true, cmp.Or(o.Universe, runtime.NumCPU()) - o.Running}}
	}
	for _, p := range o.Programs {
		if err := s.add(p, string(o.Dir)); err != nil {
			return nil, err
		}
	}
	if len(s.hostOfRank) == 0 {
		return nil, errors.New("no process was asked for")
	}
	o.hosts, o.Counts, o.RanksOn = s.hosts, s.counts, map[string]int{}

	plan, hostOfRank := new(placement.Plan), s.hostOfRank
	var used []int // indices of s.hosts, in the order of the plan's hosts
	var remote []hostlist.Host
	for program, count := range s.counts {
		for _, index := range hostOfRank[:count] {
			b := s.hosts[index]
			if o.RanksOn[b.Name]++; o.RanksOn[b.Name] == 1 {
				used, plan.Hosts = append(used, index), append(plan.Hosts, placement.Host{Name: b.Name, Slots: 1, Local: b.Local, Machine: machine})
				if !b.Local {
					remote = append(remote, b.Host)
				}
			}
			plan.Slots = append(plan.Slots, placement.Slot{Program: program, Host: slices.Index(used, index)})
		}
		hostOfRank = hostOfRank[count:]
	}
	if remote != nil {
		err = tree.grow(remote)
	}
	return plan, err
}

// watchParent ends a job whose parent dies while it is starting. Once they have met, its ranks see to that.
func (c *controller) watchParent() {
	if c.parent == nil {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		c.events.Put(func() {
			if !c.parent.answered {
				c.fail(1, "")
			}
		})
	}()
}

// title names a spawned job by its commands.
func (c *controller) title() string {
	var commands []string
	for _, p := range c.command.Programs {
		commands = append(commands, p.Argv[0])
	}
	return fmt.Sprintf("%.200s", strings.Join(slices.Compact(commands), " : "))
}

// onPort tells the parents where the job waits for them.
func (c *controller) onPort(name string) {
	if o := c.parent; o != nil && !o.answered && !c.stopping {
		if o.Port = []byte(name); !o.answer() {
			c.fail(1, "")
		}
	}
}

// rewordForParent rewords the outcome of a spawned job, whose messages mingle with its parents'.
func (c *controller) rewordForParent() {
	switch o := c.parent; {
	case o == nil:
	case !o.answered:
		reason := "the processes exited without calling MPI_Init"
		if c.outcome != nil {
			reason = strings.TrimSpace(c.outcome.report + c.outcome.reason)
		}
		c.outcome = &outcome{status: o.refuse("the job of " + c.title() + " did not start: " + reason)}
	case c.outcome == nil:
	case c.outcome.status > 128 && c.interrupted:
		c.outcome.reason = ""
	case c.outcome.reason != "":
		c.outcome.reason = "in the spawned job of " + c.title() + ", " + c.outcome.reason
	}
}
