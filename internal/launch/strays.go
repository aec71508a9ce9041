package launch

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// strays is the controller's account of the processes that ranks have left running.
type strays struct {
	released      bool
	toldOfWaiting int // hosts
}

// mostHostsTold keeps a job of many hosts from saying the same of each.
const mostHostsTold = 4

func (c *controller) onStrays(a *agentProcess, m control.Strays) {
	if !m.Awaited {
		a.strays = &m
	} else if c.toldOfWaiting++; c.toldOfWaiting <= mostHostsTold {
		c.console.Say(say(fmt.Sprintf("waiting for what the ranks on %s have left running: %s", a.host, nameStrays(m))))
	}
}

// releaseStrays lets the agents go once they wait for nothing, since only then is the outcome known.
func (c *controller) releaseStrays() {
	if c.released || c.stopping || len(c.children) > 0 ||
		slices.ContainsFunc(c.agents, func(a *agentProcess) bool { return a.strays == nil && !a.finished }) {
		return
	}
	c.released = true
	if c.outcome != nil {
		c.stop(unix.SIGKILL, 0)
		return
	}
	told := 0
	for _, a := range c.agents {
		if a.finished || a.strays.Count == 0 {
			continue
		}
		text := fmt.Sprintf("still running on %s: %s", a.host, nameStrays(*a.strays))
		if a.strays.HoldOutput {
			text += "; further output will not be shown"
		}
		if told++; told <= mostHostsTold && (a.strays.HoldOutput || !c.command.Quiet) {
			c.console.Say(say(text))
		}
	}
	c.broadcast(control.Release{})
}

func nameStrays(m control.Strays) string {
	names := strings.Join(m.Names, ", ")
	if more := m.Count - len(m.Names); more > 0 {
		return fmt.Sprintf("%s and %d more", names, more)
	}
	return names
}
