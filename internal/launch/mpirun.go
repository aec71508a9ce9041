// Package launch is mpirun.
//
// The process that the user starts is the job's controller. It parses the command line
// (cmdline), places the ranks (placement), serves PMI (pmiserver), owns the terminal (stdio),
// and decides when and how the job ends. It touches no rank itself: agents (agent) start and
// supervise them, and exchange messages (control) with it. On other hosts, proxies (proxy)
// start the agents and pass the messages on, over connections that survive the loss of a rail (multipath).
// The controller also holds the monitor that says why a job is stuck (diagnose).
package launch

import (
	"fmt"
	"os"
	"time"

	"github.com/highball-mpi/highball/internal/dynamic/service"
	"github.com/highball-mpi/highball/internal/launch/agent"
	"github.com/highball-mpi/highball/internal/launch/cmdline"
	"github.com/highball-mpi/highball/internal/launch/prebuilt"
	"github.com/highball-mpi/highball/internal/launch/proxy"
	"github.com/highball-mpi/highball/internal/ulimit"
	"github.com/highball-mpi/highball/internal/version"
)

// Main runs mpirun with the arguments that follow its name, and returns its exit status.
// The process must then exit.
func Main(args []string) int { return mainWithGrace(args, 0) }

// mainWithGrace lets a test keep a busy machine from having lines broken.
func mainWithGrace(args []string, lineGrace time.Duration) int {
	if err := ulimit.Check(ulimit.LauncherThreads, 0); err != nil {
		return refuse(err)
	}
	roles := map[string]func() error{agent.Flag: agent.Run, proxy.RootFlag: proxy.RunRoot, proxy.RemoteFlag: proxy.RunRemote}
	if len(args) == 1 && roles[args[0]] != nil {
		if err := roles[args[0]](); err != nil {
			return refuse(fmt.Errorf("%s: %w", args[0], err))
		}
		return 0
	}
	if len(args) == 1 && args[0] == service.SpawnFlag {
		return runSpawned()
	}
	command, err := cmdline.Parse(args, os.Environ())
	switch {
	case err != nil:
		return refuse(err)
	case command.Help:
		fmt.Print(cmdline.Usage(), prebuilt.Caveat())
		return 0
	case command.Version:
		fmt.Println(version.Line("mpirun"))
		fmt.Print(prebuilt.Caveat())
		return 0
	}
	command.Output.LineGrace = lineGrace
	for _, note := range command.Notes {
		if !command.Quiet {
			fmt.Fprint(os.Stderr, say(note))
		}
	}
	tree := newTree(command)
	defer tree.shutDown()
	plan, err := makePlan(command, tree)
	switch {
	case err == errTimeLimit:
		fmt.Fprint(os.Stderr, say(timeLimitReason(command)+", before all its hosts had answered"))
		return timeLimitStatus
	case err != nil:
		return refuse(err)
	case command.Placement.DryRun:
		return 0
	}
	return newController(command, plan, tree, nil).run()
}

// say makes a line of mpirun's own.
func say(text string) string { return "mpirun: " + text + "\n" }

func refuse(err error) int {
	fmt.Fprint(os.Stderr, say(err.Error()))
	return 1
}
