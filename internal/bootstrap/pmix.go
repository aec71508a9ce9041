package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// PMIx is a connection through libpmix. PMIx defines a C interface and no wire format, so only
// a program that has cgo can make one.
type PMIx interface {
	// Self returns the job's namespace, and this process's rank in it.
	Self() (namespace string, rank int)
	// Put publishes a string, which other ranks can get after the next Fence.
	Put(key, value string) error
	// Get returns a string or a whole number as text. It does not wait for one to be put.
	Get(rank int, key string) (string, error)
	// Fence returns when every rank has called it, and brings their values.
	Fence() error
	// Abort asks for the end of the job. It may be called during any other call.
	Abort(code int)
	Finalize() error
}

// A PMIxLoader loads libpmix, and connects to the launcher.
type PMIxLoader func() (PMIx, error)

// WholeJob stands for a rank in PMIx.Get, for what is true of all of them.
const WholeJob = -2

const (
	pmixNamespace = "PMIX_NAMESPACE"
	pmixRank      = "PMIX_RANK"

	slurmNamespacePrefix = "slurm.pmix."
)

func joinPMIx(environ []string, load PMIxLoader) (*Job, error) {
	launcherPID, descendsFromRank := tracePMIx(environ)
	here, size := site{host: launcherHost(launcherPID)}, Getenv(environ, "OMPI_COMM_WORLD_SIZE")
	if strings.HasPrefix(Getenv(environ, pmixNamespace), slurmNamespacePrefix) {
		here, size = slurmSite(environ), Getenv(environ, slurmStepSize)
	}
	if descendsFromRank || size == "1" {
		return Alone(), nil
	}
	if load == nil {
		return nil, errors.New("the launcher speaks PMIx, which only programs that use Highball's C library can; " + knownLaunchers)
	}
	library, err := load()
	if err != nil {
		return nil, fmt.Errorf("the launcher speaks PMIx, but %w; or %s", err, knownLaunchers)
	}
	namespace, rank := library.Self()
	j := &Job{Rank: rank, LauncherPID: launcherPID, launcher: &pmixClient{library: library}}
	if err := cmp.Or(markRank(), j.describe(library, here)); err != nil {
		return nil, fmt.Errorf("rank %d can't join its job: %w", rank, err)
	}
	j.finishForeign(namespace, here)
	return j, nil
}

// describe reads what the launcher has told libpmix about the job.
func (j *Job) describe(library PMIx, here site) error {
	size, err := library.Get(WholeJob, "pmix.job.size")
	if err != nil {
		return err
	}
	if j.Size, _ = strconv.Atoi(size); j.Rank < 0 || j.Rank >= j.Size {
		return fmt.Errorf("PMIx says that the job has %.20q ranks", size)
	}
	appNum, _ := library.Get(j.Rank, "pmix.appnum") // a launcher need not say
	j.setAppNum(appNum)
	if j.mapHosts(func(rank int) (string, error) { return library.Get(rank, "pmix.nodeid") }) != nil {
		return j.exchangeHosts(here.host)
	}
	return nil
}

// pmixClient keeps calls from reaching a library that has been finalized.
type pmixClient struct {
	library PMIx

	mu        sync.RWMutex // held for reading during a call
	finalized bool
}

// keyPrefix keeps our keys apart from PMIx's own, and from those of other libraries in the program.
const keyPrefix = "highball."

func (c *pmixClient) call(f func() error) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.finalized {
		return errLeft
	}
	return f()
}

func (c *pmixClient) put(key, value string) error {
	return c.call(func() error { return c.library.Put(keyPrefix+key, value) })
}

func (c *pmixClient) get(rank int, key string) (value string, err error) {
	err = c.call(func() error {
		value, err = c.library.Get(rank, keyPrefix+key)
		return err
	})
	return value, err
}

func (c *pmixClient) fence() error   { return c.call(c.library.Fence) }
func (c *pmixClient) abort(code int) { c.library.Abort(code) }

func (c *pmixClient) finalize() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finalized {
		return errLeft
	}
	c.finalized = true
	return c.library.Finalize()
}
