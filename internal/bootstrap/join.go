package bootstrap

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

const knownLaunchers = "start it with Highball's mpirun, MPICH's mpiexec or srun --mpi=pmi2"

// Join makes this process a rank of the job that environ describes. With no launcher, and in
// a program that a rank has started, that is a new job of one rank. Under mpirun it takes one
// round trip and waits for no other rank; under other launchers it may wait for all of them.
func Join(environ []string) (*Job, error) { return JoinAs(environ, nil, false) }

// JoinAs is Join with options. It calls load, if not nil, only if the launcher needs libpmix. With
// optional, mpirun lets other ranks exit without having joined.
func JoinAs(environ []string, load PMIxLoader, optional bool) (*Job, error) {
	offersPMIx := Getenv(environ, pmixNamespace) != ""
	if Getenv(environ, "PMI_FD") != "" {
		j, err := joinPMI(environ, optional)
		// A launcher that was started in another's step passes on the variable, but not the socket.
		if !offersPMIx || !errors.Is(err, errNotTheSocket) {
			return j, err
		}
	}
	// The port is Hydra's, whose proxy may itself be a task of some other launcher.
	if Getenv(environ, "PMI_PORT") != "" {
		return nil, errors.New("the launcher offers PMI_PORT, but Highball joins a job through PMI_FD; " +
			knownLaunchers + ", without -pmi-port")
	}
	if offersPMIx {
		return joinPMIx(environ, load)
	}
	// What was meant as one job must not run as many of one rank. SLURM_NTASKS is no sign of
	// that: a batch script has it too.
	for _, name := range []string{"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", slurmStepSize} {
		if n, _ := strconv.Atoi(Getenv(environ, name)); n > 1 {
			return nil, fmt.Errorf("%s is %d, but the launcher offers no PMI_FD to join the job through; %s", name, n, knownLaunchers)
		}
	}
	if Getenv(environ, "PMI_SIZE") == "" {
		if err := refuseIfCleared(); err != nil {
			return nil, err
		}
	}
	return Alone(), nil
}

var errNotTheSocket = errors.New("is not the launcher's socket; a wrapper between the launcher and this program must leave it open " +
	"(Python's subprocess needs close_fds=False)")

func joinPMI(environ []string, optional bool) (*Job, error) {
	var fd, rank, size int
	err := errors.Join(number(environ, "PMI_FD", &fd), number(environ, "PMI_RANK", &rank), number(environ, "PMI_SIZE", &size))
	switch {
	case err != nil:
		return nil, err
	case rank >= size:
		return nil, fmt.Errorf("PMI_RANK is %d, but PMI_SIZE is only %d", rank, size)
	}
	if !takeSocket(fd) {
		if descendsFromRank(environ) {
			return Alone(), nil
		}
		recovered, ok := recoverFD(Getenv(environ, pmi.AgentVariable), rank, size, pmi.PassedPMI)
		if !ok {
			return nil, fmt.Errorf("descriptor %d (PMI_FD) %w", fd, errNotTheSocket)
		}
		fd = recovered
	}
	if err := markRank(); err != nil {
		return nil, err
	}
	launcherPID, err := makerOf(fd)
	if err != nil {
		return nil, err
	}
	switch {
	case !isSlurmStep(environ, launcherPID):
	case isHeterogeneous(launcherPID):
		return nil, errHeterogeneous
	case size == 1:
		// The task may be a shell that runs many programs, and Slurm would serve only the first.
		return Alone(), nil
	}
	c := &client{fd: fd, rank: rank}
	j := &Job{Rank: rank, Size: size, LauncherPID: launcherPID, launcher: c}
	if err := j.handshake(c, environ, optional); err != nil {
		return nil, fmt.Errorf("rank %d can't join its job: %w", rank, err)
	}
	return j, nil
}

// makerOf returns the process that made a pair of sockets.
func makerOf(fd int) (pid int, err error) {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, fmt.Errorf("descriptor %d (PMI_FD) %w", fd, errNotTheSocket)
	}
	return int(peer.Pid), nil
}

// handshake opens the conversation. Our mpirun says all there is to know in its first reply.
func (j *Job) handshake(c *client, environ []string, optional bool) error {
	request := "cmd=init pmi_version=1 pmi_subversion=1 " + pmi.FieldPID + "=" + strconv.Itoa(os.Getpid())
	if optional {
		request += " " + pmi.FieldOptional + "=1"
	}
	reply, err := c.call(request, "response_to_init")
	if err != nil {
		return err
	}
	if j.Name = reply.Field(pmi.FieldJob); j.Name == "" {
		return j.queryLauncher(c, environ)
	}
	c.space, j.mpirun = j.Name, c
	// In a container with its own process ids, the launcher's means nothing.
	if j.LauncherPID != 0 {
		j.LauncherPID, _ = strconv.Atoi(reply.Field(pmi.FieldLauncher))
	}
	j.setAppNum(reply.Field(pmi.FieldAppNum))
	universe, _ := strconv.Atoi(reply.Field(pmi.FieldUniverse))
	j.Universe, j.ParentSite, j.Oversubscribed = max(universe, j.Size), reply.Field(pmi.FieldParent), reply.Field(pmi.FieldOversubscribed) != ""
	mapping := reply.Field(pmi.FieldMapping)
	if mapping == "" {
		if mapping, err = c.lookUp(pmi.MappingKey); err != nil {
			return err
		}
	}
	j.mapping, err = pmi.ParseMapping(mapping)
	return err
}

// queryLauncher asks any other launcher, one question at a time.
func (j *Job) queryLauncher(c *client, environ []string) (err error) {
	if c.space, err = c.ask("cmd=get_my_kvsname", "my_kvsname", "kvsname"); err != nil {
		return err
	}
	appNum, err := c.ask("cmd=get_appnum", "appnum", "appnum")
	if err != nil {
		return err
	}
	j.setAppNum(appNum)
	c.hydra = Getenv(environ, "HYDI_CONTROL_FD") != ""
	// The variables of an outer Slurm step or an outer Hydra say nothing about this job.
	here := hydraSite(environ, j.LauncherPID)
	if c.space == Getenv(environ, "PMI_JOBID") && Getenv(environ, slurmNode) != "" {
		here = slurmSite(environ)
	}
	if err := j.findHosts(c, here); err != nil {
		return err
	}
	j.finishForeign(c.space, here)
	return nil
}

func (j *Job) setAppNum(text string) {
	if n, err := strconv.Atoi(text); err == nil && n > 0 { // Slurm has -1 for "the only one"
		j.AppNum = n
	}
}

// finishForeign completes a job that another launcher started, and knows by the given name.
func (j *Job) finishForeign(name string, here site) {
	j.Name = digest(here.cluster, name) // names go into socket addresses, and a launcher's may be long
	j.Oversubscribed = here.cpus > 0 && len(j.LocalRanks()) > here.cpus
}

// digest makes one short word of any strings.
func digest(parts ...string) string {
	sum := fnv.New128a()
	_, _ = sum.Write([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// launcherHost names this host. Launchers have one process on each of theirs, and two may share a hostname.
func launcherHost(launcherPID int) string {
	name, _ := os.Hostname()
	return name + " " + strconv.Itoa(launcherPID)
}

// Getenv returns the first value that environ gives a variable, or "".
func Getenv(environ []string, name string) string {
	for _, entry := range environ {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

func number(environ []string, name string, into *int) error {
	text := Getenv(environ, name)
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return fmt.Errorf("%s is %q, not a number from 0 to 2147483647", name, text)
	}
	*into = int(n)
	return nil
}
