package launch

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// leftovers is the controller's account of the processes that ranks have left running.
type leftovers struct {
	released      bool
	toldOfWaiting int // hosts
}

// mostHostsTold keeps a job of many hosts from saying the same of each.
const mostHostsTold = 4

func (c *controller) onLeftovers(a *agentProcess, m control.Leftovers) {
	if !m.Awaited {
		a.leftovers = &m
	} else if c.toldOfWaiting++; c.toldOfWaiting <= mostHostsTold {
		c.console.Say(say(fmt.Sprintf("waiting for what the ranks on %s have left running: %s", a.host, nameLeftovers(m))))
	}
}

// releaseLeftovers lets the agents go once they wait for nothing, since only then is the outcome known.
func (c *controller) releaseLeftovers() {
	if c.released || c.stopping || len(c.offspring) > 0 ||
		slices.ContainsFunc(c.agents, func(a *agentProcess) bool { return a.leftovers == nil && !a.finished }) {
		return
	}
	c.released = true
	if c.outcome != nil {
		c.stop(unix.SIGKILL, 0)
		return
	}
	told := 0
	for _, a := range c.agents {
		if a.finished || a.leftovers.Count == 0 {
			continue
		}
		text := fmt.Sprintf("still running on %s: %s", a.host, nameLeftovers(*a.leftovers))
		if a.leftovers.HoldOutput {
			text += "; further output will not be shown"
		}
		if told++; told <= mostHostsTold && (a.leftovers.HoldOutput || !c.command.Quiet) {
			c.console.Say(say(text))
		}
	}
	c.broadcast(control.Release{})
}

func nameLeftovers(m control.Leftovers) string {
	names := strings.Join(m.Names, ", ")
	if more := m.Count - len(m.Names); more > 0 {
		return fmt.Sprintf("%s and %d more", names, more)
	}
	return names
}
