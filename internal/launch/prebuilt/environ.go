// Package prebuilt has programs that were built for another MPI run on Highball, and keeps them
// from running on their own MPI unnoticed. The loader, in abi/loader, does the replacing; this
// package sets it up, and watches for the programs that escape it. See docs/prebuilt.md.
package prebuilt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const loaderFile = "/highball/libhighball_loader.so" // within lib

// Remedy ends a message about a program whose MPI was not replaced.
const Remedy = "set OMPI_MCA_replace_mpi=off to leave it to its own MPI"

// A tripwire is a setting that makes another MPI fail in MPI_Init and quote the value, which is
// an explanation. It reaches what the loader can't. Open MPI would cut the text at a comma.
const (
	openMPITripwire = "OMPI_MCA_hook="
	mpichTripwire   = "MPIR_CVAR_DEFAULT_THREAD_LEVEL="
	// MPI_Init_thread ignores the last. This one stops it too, but not every MPICH quotes it, so it
	// is not set under mpirun, which knows another MPI by its PMI requests and can say so.
	mpichThreadTripwire = "MPIR_CVAR_IEXSCAN_INTRA_ALGORITHM="
)

const (
	tripped      = "[Highball could not replace this program's MPI: "
	loaderMissed = tripped + "it is linked statically or LD_AUDIT was lost; link it dynamically or " + Remedy + "]"
	loaderAbsent = tripped + "the launcher was installed without the C libraries; use one from a package or `make install` or " + Remedy + "]"
)

// Caveat tells the user of an mpirun that has no prefix around it, as after go install, what that
// costs. Otherwise it is empty.
func Caveat() string {
	if lib, err := libraryDirectory(); err != nil || lib != "" {
		return ""
	}
	return "This mpirun was installed without the C libraries. It runs Go programs, but none built for Open MPI\n" +
		"or MPICH. Those, and mpicc and mpifort, need a package of Highball or `make install`.\n"
}

// A Loader prepares the environments of one host's ranks. The zero Loader leaves each program to
// its own MPI.
type Loader struct {
	path      string // as LD_AUDIT names it; empty in a prefix without the C libraries
	tripwires []string
}

// ForMpirun returns the loader of the prefix that this executable lies in.
func ForMpirun() (Loader, error) {
	return newLoader(unix.F_DUPFD_CLOEXEC, openMPITripwire, mpichTripwire)
}

// ForExec is ForMpirun for a process that is about to become a rank of another launcher.
func ForExec() (Loader, error) {
	return newLoader(unix.F_DUPFD, openMPITripwire, mpichTripwire, mpichThreadTripwire)
}

func newLoader(duplicate int, tripwires ...string) (Loader, error) {
	path, err := locate(duplicate)
	explanation := loaderMissed
	if path == "" {
		explanation = loaderAbsent
	}
	for i := range tripwires {
		tripwires[i] += explanation
	}
	return Loader{path, tripwires}, err
}

// libraryDirectory returns the lib of this executable's prefix, or "" if no loader is there.
func libraryDirectory() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	lib := filepath.Join(self, "../../lib")
	if unix.Access(lib+loaderFile, unix.F_OK) != nil {
		return "", nil
	}
	return lib, nil
}

// locate returns a name for the loader that LD_AUDIT can hold. It has no quoting, expands $LIB and
// the like, and passes over long names in silence; so an awkward prefix is reached through a
// descriptor, which duplicate makes and which stays open.
func locate(duplicate int) (string, error) {
	const longestName, firstFreeFD = 254, 12
	lib, err := libraryDirectory()
	if lib == "" {
		return "", err
	}
	if !strings.ContainsAny(lib, ":$") && len(lib+loaderFile) <= longestName {
		return lib + loaderFile, nil
	}
	directory, err := os.Open(lib)
	if err != nil {
		return "", err
	}
	defer func() { _ = directory.Close() }()
	fd, err := unix.FcntlInt(directory.Fd(), duplicate, firstFreeFD)
	return fmt.Sprintf("/proc/%d/fd/%d%s", os.Getpid(), fd, loaderFile), os.NewSyscallError("fcntl", err)
}

// Environ returns environ with this loader in place of any that an outer job put there. It comes
// after the user's audit libraries, so they see the names that the program asks for.
func (l Loader) Environ(environ []string) []string {
	var kept, auditors []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "LD_AUDIT":
			auditors = append(auditors, slices.DeleteFunc(filepath.SplitList(value), isLoader)...)
		case !strings.HasPrefix(value, tripped) && !slices.ContainsFunc(l.tripwires, func(t string) bool { return strings.HasPrefix(t, name+"=") }):
			kept = append(kept, entry)
		}
	}
	if l.path != "" {
		auditors = append(auditors, l.path)
	}
	if len(auditors) > 0 {
		kept = append(kept, "LD_AUDIT="+strings.Join(auditors, ":"))
	}
	return append(kept, l.tripwires...)
}

func isLoader(path string) bool { return strings.HasSuffix(path, loaderFile) }
