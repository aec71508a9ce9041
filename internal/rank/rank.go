// Package rank puts a process together: it joins the job, and builds the transport, the engine
// and the communicators. Every language face starts here.
package rank

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"runtime"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/diagnose/snapshot"
	"github.com/highball-mpi/highball/internal/dynamic"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/rma"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/internal/trace"
	"github.com/highball-mpi/highball/internal/transport/mixed"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

// A Rank is a running member of a job.
type Rank struct {
	*comm.Process
	Job    *bootstrap.Job
	Params param.Values

	Dynamic *dynamic.Manager // nil in a job inside one process
	Parent  *comm.Comm       // nil unless the job was spawned

	engine    *p2p.Engine
	windows   *rma.Service
	transport *mixed.Transport
	served    chan struct{} // closed when the background goroutine has returned

	recorder *trace.Recorder // usually nil
	diagnosis
}

// Options are what a language face brings to its rank. All may be left out.
type Options struct {
	// PMIx loads libpmix.
	PMIx bootstrap.PMIxLoader

	// StartLibrary runs the start of another library, which may make threads.
	StartLibrary func(start func())

	// Caller returns the call that the current thread is in. It runs under the engine's lock.
	Caller func() snapshot.Call

	// Flush writes out the program's buffered output, before a deadlock ends the job.
	Flush func()

	// Callers says which threads can call MPI just now. It runs under the engine's lock.
	Callers func() snapshot.Callers

	// Optional says that other ranks may exit without ever joining, as they may with sessions.
	Optional bool

	// Former is the job that this process has been a rank of, and has left.
	Former *bootstrap.Job

	Recording Recording
}

func (o Options) startLibrary(start func()) {
	if o.StartLibrary == nil {
		start()
	} else {
		o.StartLibrary(start)
	}
}

func (o Options) join(environ []string) (*bootstrap.Job, error) {
	if o.Former != nil {
		return o.Former.Rejoin(environ)
	}
	return bootstrap.JoinAs(environ, o.PMIx, o.Optional)
}

// Start joins the job that environ describes. On one host it waits for no other rank.
func Start(environ []string, options Options) (*Rank, error) {
	const firstDescriptors = 16
	defer descriptor.GuardStandard()()
	if err := descriptor.Expect(firstDescriptors); err != nil {
		return nil, err
	}
	params, err := param.FromEnviron(environ)
	if err != nil {
		return nil, err
	}
	job, err := options.join(environ)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(params.CheckTransports(job.Size), params.CheckNetwork(job.Hosts())); err != nil {
		return nil, err
	}
	local := job.LocalRanks()
	// A caller that spins must not keep the background goroutines from running.
	if runtime.GOMAXPROCS(0) < 2 {
		runtime.GOMAXPROCS(2)
	}
	machine, err := describeMachine(environ, job, local, params)
	if err != nil {
		return nil, err
	}
	r := &Rank{Job: job, Params: params}
	host := shm.Config{Job: job.Name, Self: job.Rank, Local: local, Ancestor: job.LauncherPID,
		Namespace: job.Namespace(environ), Notice: job.Notice, NoticeAfter: params.StallReportAfter,
		Oversubscribed: job.Oversubscribed || topology.Oversubscribed(len(local), job.LauncherPID)}
	if host.Oversubscribed {
		host.SharedCPUs = topology.Unbound(job.LauncherPID)
	}
	if !params.AllowSM {
		host.Local = []int{job.Rank}
	}
	r.startRecording(options.Recording)
	var networks []mixed.Row
	var secret []byte
	if len(host.Local) < job.Size {
		if networks, secret, err = r.joinNetworks(options, len(local) == job.Size, host.Oversubscribed); err != nil {
			return nil, err
		}
	}
	if err := r.assemble(job.Size, machine, host, networks, secret); err != nil {
		return nil, err
	}
	r.Dynamic = dynamic.New(dynamic.Config{Job: job, Params: params, Process: r.Process, Engine: r.engine, Transport: r.transport,
		Fail: r.failAs(job.Rank), Flush: options.Flush})
	r.startDiagnosis(options, secret)
	if r.Parent, err = r.Dynamic.MeetParents(); err != nil {
		return nil, err
	}
	return r, nil
}

// StartLocal makes a whole job of n ranks inside this process.
func StartLocal(n int) ([]*Rank, error) {
	name, local := bootstrap.NewName(), make([]int, n)
	for id := range local {
		local[id] = id
	}
	// Ranks may spin only if that leaves a thread for the other goroutines.
	oversubscribed := n >= runtime.GOMAXPROCS(0)
	var ranks []*Rank
	for id := range n {
		r := &Rank{Job: bootstrap.Alone(), Params: param.Defaults()}
		if err := r.assemble(n, coll.Machine{}, shm.Config{Job: name, Self: id, Local: local, Oversubscribed: oversubscribed, InProcess: true}, nil, nil); err != nil {
			for _, started := range ranks {
				started.Discard()
			}
			return nil, err
		}
		ranks = append(ranks, r)
	}
	return ranks, nil
}

// hostKey is the same for the processes of a job that share memory, and for no others.
func hostKey(host shm.Config) uint64 {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, host.Job, " ", host.Local[0])
	return hash.Sum64()
}

func (r *Rank) assemble(size int, machine coll.Machine, host shm.Config, networks []mixed.Row, secret []byte) error {
	host.PoolSize, host.SingleCopy = r.Params.SMPoolSize, r.Params.SingleCopy
	host.Fail = r.failAs(host.Self)
	memory, err := shm.New(host)
	if err != nil {
		return err
	}
	r.transport = mixed.New(memory, size)
	for _, network := range networks {
		r.transport.Add(network, secret)
	}
	config := p2p.Config{Self: host.Self, Size: size, UnexpectedLimit: r.Params.UnexpectedLimit, EagerLimit: max(1, r.Params.EagerLimit)}
	if r.recorder != nil {
		config.Observer = r.recorder
	}
	r.engine = p2p.New(r.transport, config)
	r.windows = rma.NewService(r.engine, hostKey(host), host.Namespace)
	r.Process = comm.NewProcess(r.engine, size, machine)
	r.served = make(chan struct{})
	go func() {
		defer close(r.served)
		r.engine.ProgressAsync()
	}()
	return nil
}

// Finalize waits for all other ranks to finalize, and leaves the job.
func (r *Rank) Finalize() error {
	if err := r.Process.Finalize(); err != nil {
		return err
	}
	return r.Leave()
}

// Gauges returns the engine's levels and totals, until Leave.
func (r *Rank) Gauges() p2p.Gauges {
	r.engine.Lock()
	defer r.engine.Unlock()
	return r.engine.View().Gauges()
}

// Leave leaves the job, once the process is finalized.
func (r *Rank) Leave() error {
	r.engine.Lock()
	r.engine.Flush()
	r.transport.Leave()
	r.engine.WaitUntil(r.transport.Left)
	r.engine.Unlock()
	if r.Dynamic != nil {
		r.Dynamic.Leave()
		defer r.Dynamic.AwaitChildren()
	}
	return errors.Join(r.release(), r.Job.Close())
}

// Discard frees a rank without a word to its peers. No call may be running on it.
func (r *Rank) Discard() { _ = r.release() }

func (r *Rank) release() error {
	select {
	case <-r.served:
		return nil
	default:
	}
	if r.Dynamic != nil {
		r.Dynamic.Withdraw()
	}
	r.endDiagnosis()
	r.engine.Lock()
	r.engine.StopAsync()
	r.engine.Unlock()
	r.transport.Stop()
	<-r.served
	if !r.engine.Detach() {
		return nil // a thread of the program is still in a call, so the memory has to stay
	}
	r.windows.Close()
	return r.transport.Close()
}

// failAs returns a transport's way to end the job. Inside one process, Job.Rank is 0 for every rank.
func (r *Rank) failAs(rank int) func(error) {
	return func(err error) { r.Abort(1, fmt.Sprintf("highball: rank %d: %v", rank, err)) }
}

// Abort prints the message, if there is one, and ends the whole job. It does not return.
func (r *Rank) Abort(code int, message string) { r.Job.Abort(code, message) }
