package rank

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/highball-mpi/highball/internal/diagnose/direct"
	"github.com/highball-mpi/highball/internal/transport/mixed"
	"github.com/highball-mpi/highball/internal/transport/ofi"
	"github.com/highball-mpi/highball/internal/transport/ofi/libfabric"
	"github.com/highball-mpi/highball/internal/transport/tcp"
)

// The keys under which ranks publish to each other.
const (
	cardKey     = "card"     // of the fabric, after fabricMark, or else of TCP
	fallbackKey = "fallback" // TCP's card, if there is a fabric too
	secretKey   = "secret"
	monitorKey  = "monitor"
)

const fabricMark = "ofi:"

// joinNetwork listens for peers, and returns the secret that they will prove. Rank 0 makes it,
// and it travels only through the launcher. This is the one place where ranks wait for each other
// at the start.
func (r *Rank) joinNetwork(options Options, oneHost, oversubscribed bool) (secret []byte, err error) {
	job, params := r.Job, r.Params
	if err := r.openNetworks(options, oneHost, oversubscribed); err != nil {
		return nil, err
	}
	if job.Rank == 0 {
		err = job.Put(secretKey, rand.Text())
	}
	if job.Rank == 0 && !oneHost && !job.UnderMpirun() {
		r.ports = direct.OpenPorts(params.AllowsInterface, params.FirstPort, params.LastPort)
		err = errors.Join(err, job.Put(monitorKey, r.ports.Card()))
	}
	if err != nil {
		return nil, err
	}
	if err := job.Fence(); err != nil {
		return nil, err
	}
	text, err := job.Get(0, secretKey)
	return []byte(text), err
}

// openNetworks opens the fabric, TCP or both, and publishes their cards.
func (r *Rank) openNetworks(options Options, oneHost, oversubscribed bool) error {
	fabric, err := r.openFabric(options, oneHost, oversubscribed)
	if err != nil {
		return err
	}
	key := cardKey
	if fabric != nil {
		r.network, key = fabric, fallbackKey
		if err := r.Job.Put(cardKey, fabricMark+fabric.Card()); err != nil || !r.Params.AllowTCP {
			return err
		}
	}
	sockets, err := r.openTCP(oneHost)
	if err != nil {
		return err
	}
	if r.network = sockets; fabric != nil {
		r.network = mixed.Prefer(fabric, sockets)
	}
	return r.Job.Put(key, sockets.Card())
}

func (r *Rank) tcpCardOf(peer int) (string, error) {
	card, err := r.Job.Get(peer, cardKey)
	if strings.HasPrefix(card, fabricMark) {
		return r.Job.Get(peer, fallbackKey)
	}
	return card, err
}

// fabricCardOf returns nothing for a peer that has no fabric.
func (r *Rank) fabricCardOf(peer int) (string, error) {
	text, err := r.Job.Get(peer, cardKey)
	if card, ok := strings.CutPrefix(text, fabricMark); ok {
		return card, nil
	}
	return "", err
}

func (r *Rank) openTCP(oneHost bool) (*tcp.Transport, error) {
	job, params := r.Job, r.Params
	host, _ := os.Hostname()
	return tcp.New(tcp.Config{
		Self: job.Rank, Host: host, OneHost: oneHost,
		Allows:    params.AllowsInterface,
		FirstPort: params.FirstPort, LastPort: params.LastPort, PathTimeout: params.PathTimeout,
		Card: r.tcpCardOf, Notice: job.Notice, Fail: r.failAs(job.Rank),
	})
}

// openFabric returns nil if there is none, and TCP will do.
func (r *Rank) openFabric(options Options, oneHost, oversubscribed bool) (fabric *ofi.Transport, err error) {
	job, params := r.Job, r.Params
	demanded := params.ForceOFI || params.Provider != ""
	switch {
	case params.AllowOFI && (demanded || libfabric.HasHardware()):
	case params.AllowTCP:
		return nil, nil
	default:
		return nil, fmt.Errorf("the job is on %d hosts, but btl leaves out tcp, and this host has no RDMA device; allow it, as in --mca btl self,sm,tcp", job.Hosts())
	}
	peers := job.Size - 1
	if params.AllowSM {
		peers = job.Size - len(job.LocalRanks())
	}
	options.startLibrary(func() {
		var endpoints []ofi.Endpoint
		endpoints, err = libfabric.Open(libfabric.Options{Provider: params.Provider, Software: params.ForceOFI, OneHost: oneHost, Oversubscribed: oversubscribed,
			Peers: peers, NoRMA: !params.FabricRMA, QueueSize: max(params.QueueSize, 1), Allows: params.AllowsInterface})
		if err == nil {
			fabric, err = ofi.New(ofi.Config{
				Self: job.Rank, Endpoints: endpoints, NoRMA: !params.FabricRMA, PathTimeout: params.PathTimeout, Optional: params.AllowTCP,
				Card: r.fabricCardOf, Notice: job.Notice, Fail: r.failAs(job.Rank),
			})
		}
	})
	if err != nil && !demanded && params.AllowTCP {
		if job.Rank == 0 {
			job.Notice(fmt.Sprintf("highball: this host has an RDMA device, but uses TCP: %v", err))
		}
		return nil, nil
	}
	return fabric, err
}
