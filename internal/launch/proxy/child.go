package proxy

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/multipath"
	"github.com/highball-mpi/highball/internal/netif"
)

// leastLoginTimeout keeps a short path_timeout from cutting off a slow login.
const leastLoginTimeout = 10 * time.Second

// A child is a proxy that this one has started.
type child struct {
	control.StartProxy
	shell *shell
	link  *control.Link // nil until it has answered
}

func (p *proxy) startChild(order control.StartProxy) {
	c := &child{StartProxy: order}
	words, err := command(p.settings, order)
	if err == nil {
		c.shell, err = startShell(words)
	}
	if err != nil {
		p.report(control.Proxy, control.Lost{Host: c.Host, Reason: err.Error()})
		return
	}
	p.children[c] = true
	go func() {
		reason := p.serve(c)
		p.events <- func() {
			delete(p.children, c)
			p.report(control.Proxy, control.Lost{Host: c.Host, Reason: reason})
		}
	}()
}

func (c *child) shutDown() {
	if c.link != nil {
		c.link.Send(control.Shutdown{})
	} else {
		_ = c.shell.out.Close() // ends the wait for its banner
	}
}

// serve relays a child's messages until it ends, and returns why it did.
func (p *proxy) serve(c *child) string {
	s, err := p.connect(c)
	if err != nil {
		return p.explainFailure(c.shell, err)
	}
	link := control.NewLink(s, s)
	p.events <- func() {
		if c.link = link; p.deadline != nil {
			c.shutDown()
		}
	}
	err = p.listen(link, func(m control.Message) {
		if e, ok := m.(control.Envelope); ok {
			p.routes[e.Host] = link
			p.parent.Send(e)
		}
	})
	s.Close()
	timeout := exitTimeout
	if _, silent := errors.AsType[*multipath.NoPathError](err); silent {
		timeout = 0
	}
	c.shell.stop(timeout)
	switch err {
	case io.EOF:
		return "its proxy has left the job"
	case multipath.ErrHungUp:
		return "its proxy has died" + c.shell.stderrTail()
	}
	return err.Error()
}

func (p *proxy) loginTimeout() time.Duration {
	return max(leastLoginTimeout, p.settings.Params.PathTimeout)
}

// connect takes a child from its banner to a multipath connection.
func (p *proxy) connect(c *child) (*multipath.Conn, error) {
	sh, params := c.shell, p.settings.Params
	if len(p.settings.Shell) > 0 { // srun may wait for a prolog, and knows itself when a node is down
		sh.setDeadline(time.Now().Add(p.loginTimeout()))
	}
	reader := bufio.NewReader(sh.out)
	if err := awaitBanner(reader); err != nil {
		return nil, err
	}
	var a setupReply
	secret := multipath.NewSecret()
	if err := gob.NewEncoder(sh.in).Encode(setup{c.Host, secret, p.settings}); err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(reader).Decode(&a); err != nil {
		return nil, err
	} else if a.Error != "" {
		return nil, errors.New(a.Error)
	}
	sh.setDeadline(time.Time{})

	// An address that both hosts have, as a container bridge's often is, would lead back here.
	own, _ := netif.List() // without them, the first path still serves
	ports := slices.DeleteFunc(a.Ports, func(port netip.AddrPort) bool {
		return slices.ContainsFunc(own, func(o netif.Address) bool { return o.Addr() == port.Addr() })
	})
	s := multipath.New(sh.name, reader, sh.in, params.PathTimeout)
	return s, s.Dial(ports, usable(own, params), secret)
}

func (s *shell) setDeadline(t time.Time) {
	_, _ = s.in.SetDeadline(t), s.out.SetDeadline(t) // they fail only once closed
}

func (p *proxy) explainFailure(sh *shell, err error) string {
	if !errors.Is(err, io.EOF) && !errors.Is(err, unix.EPIPE) {
		if sh.stop(0); errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Sprintf("%s gave no answer within %v%s", sh.name, p.loginTimeout(), sh.stderrTail())
		}
		return err.Error()
	}
	sh.stop(exitTimeout)
	if status := sh.cmd.ProcessState.ExitCode(); status == 126 || status == 127 {
		return fmt.Sprintf("it can't run %q; install Highball there, or say where it is with --prefix%s", p.settings.Executable, sh.stderrTail())
	}
	return fmt.Sprintf("%s ended with %v%s", sh.name, sh.cmd.ProcessState, sh.stderrTail())
}
