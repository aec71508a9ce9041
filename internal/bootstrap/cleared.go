package bootstrap

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// refuseIfCleared is for a process with no launcher's variables. It returns an error if the process
// was meant as a rank of a larger job, and a wrapper such as env -i has taken them away.
func refuseIfCleared() error {
	size, found := sizeFromWrapper()
	if !found {
		size = sizeFromMpirun()
	}
	if size <= 1 {
		return nil
	}
	return fmt.Errorf("this program was started as one of %d ranks, but a wrapper cleared its environment; "+
		"have the wrapper pass the environment on, or set PMI_SIZE=1 to run the program alone", size)
}

// sizeFromWrapper asks the nearest ancestor that still has the variables. A rank's child is alone.
func sizeFromWrapper() (size int, found bool) {
	for pid := range ancestors {
		theirs := environOf(pid)
		if Getenv(theirs, "PMI_FD") == "" {
			continue
		}
		if descendsFromRank(theirs) {
			return 1, true
		}
		size, _ = strconv.Atoi(Getenv(theirs, "PMI_SIZE"))
		return size, true
	}
	return 0, false
}

// sizeFromMpirun serves where the wrapper has become this process, and left it mpirun's socket.
func sizeFromMpirun() int {
	agent, err := makerOf(pmi.MpirunFD)
	if err != nil {
		return 0
	}
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", agent))
	if !strings.HasSuffix(string(command), "\x00"+pmi.AgentFlag+"\x00") {
		return 0
	}
	answer, _ := (&client{fd: pmi.MpirunFD}).ask("cmd=get_universe_size", "universe_size", "size")
	size, _ := strconv.Atoi(answer)
	return size
}
