package rank

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/highball-mpi/highball/internal/diagnose/direct"
	"github.com/highball-mpi/highball/internal/transport/mixed"
	"github.com/highball-mpi/highball/internal/transport/netmod"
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

// joinNetworks listens for peers, and returns the secret that they will prove. Rank 0 makes it,
// and it travels only through the launcher. This is the one place where ranks wait for each other
// at the start.
func (r *Rank) joinNetworks(options Options, oneHost, oversubscribed bool) (rows []mixed.Row, secret []byte, err error) {
	job, params := r.Job, r.Params
	if rows, err = r.openNetworks(options, oneHost, oversubscribed); err != nil {
		return nil, nil, err
	}
	if job.Rank == 0 {
		err = job.Put(secretKey, rand.Text())
	}
	if job.Rank == 0 && !oneHost && !job.UnderMpirun() {
		r.ports = direct.OpenPorts(params.AllowsInterface, params.FirstPort, params.LastPort)
		err = errors.Join(err, job.Put(monitorKey, r.ports.Card()))
	}
	if err == nil {
		err = job.Fence()
	}
	if err != nil {
		return nil, nil, err
	}
	text, err := job.Get(0, secretKey)
	return rows, []byte(text), err
}

// openNetworks opens the fabric, TCP or both, and publishes their cards.
func (r *Rank) openNetworks(options Options, oneHost, oversubscribed bool) (rows []mixed.Row, err error) {
	fabric, err := r.openFabric(options, oneHost, oversubscribed)
	if err != nil {
		return nil, err
	}
	key := cardKey
	if fabric != nil {
		rows, key = []mixed.Row{{Network: fabric}}, fallbackKey
		if err := r.Job.Put(cardKey, fabricMark+fabric.Card()); err != nil || !r.Params.AllowTCP {
			return rows, err
		}
		rows[0].Reaches = fabric.Reaches
	}
	host, _ := os.Hostname()
	sockets, err := tcp.New(tcp.Config{Config: r.networkConfig(r.tcpCardOf), Host: host, OneHost: oneHost,
		Allows: r.Params.AllowsInterface, FirstPort: r.Params.FirstPort, LastPort: r.Params.LastPort})
	if err != nil {
		return nil, err
	}
	return append(rows, mixed.Row{Network: sockets, Standby: fabric != nil}), r.Job.Put(key, sockets.Card())
}

func (r *Rank) networkConfig(cardOf func(peer int) (string, error)) netmod.Config {
	config := netmod.Config{Self: r.Job.Rank, PathTimeout: r.Params.PathTimeout, Card: cardOf, Notice: r.Job.Notice, Fail: r.failAs(r.Job.Rank)}
	if r.recorder != nil {
		config.Meter = r.recorder.Rail
	}
	return config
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
			fabric, err = ofi.New(ofi.Config{Config: r.networkConfig(r.fabricCardOf), Endpoints: endpoints, NoRMA: !params.FabricRMA, Optional: params.AllowTCP})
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
