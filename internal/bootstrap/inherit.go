package bootstrap

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/procfs"
	"github.com/highball-mpi/highball/internal/threads"
)

// A rank's children inherit the launcher's variables, and must not take its place. Changing the
// environment would not stop them (Python and Go keep copies), so a process that has joined holds
// an empty file of this name, which no wrapper above it does.
const rankMark = "highball-joined"

func markRank() error {
	_, err := unix.MemfdCreate(rankMark, unix.MFD_CLOEXEC)
	return os.NewSyscallError("memfd_create", err)
}

func hasJoined(pid string) bool {
	folder := folderOf(pid)
	descriptors, _ := os.ReadDir(folder + "/fd")
	return slices.ContainsFunc(descriptors, func(fd os.DirEntry) bool {
		target, _ := os.Readlink(folder + "/fd/" + fd.Name())
		return strings.HasPrefix(target, "/memfd:"+rankMark)
	})
}

// takeSocket reports whether fd is an inherited Unix socket, and keeps it from this process's children.
func takeSocket(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 {
		return false
	}
	if domain, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil || domain != unix.AF_UNIX {
		return false
	}
	unix.CloseOnExec(fd)
	return true
}

// descendsFromRank reports whether an ancestor has joined as the rank that environ describes. That
// tells a rank's child, which may run alone, from a rank whose wrapper closed the descriptor.
func descendsFromRank(environ []string) bool {
	for pid := range ancestors {
		if agreeOn(environOf(pid), environ, "PMI_FD", pmi.AgentVariable) && hasJoined(pid) {
			return true
		}
	}
	return false
}

func agreeOn(a, b []string, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return Getenv(a, name) != Getenv(b, name) })
}

// tracePMIx goes up through the ancestors that were started as the same rank. Either one of them
// has joined, or they are wrappers, and the one above them is the launcher.
func tracePMIx(environ []string) (launcherPID int, descendsFromRank bool) {
	for pid := range ancestors {
		if !agreeOn(environOf(pid), environ, pmixNamespace, pmixRank) {
			launcherPID, _ = strconv.Atoi(pid)
			break
		}
		if hasJoined(pid) {
			return 0, true
		}
	}
	if launcherPID == 1 { // to admit init's descendants is to admit everybody
		return 0, false
	}
	return launcherPID, false
}

// ancestors yields process ids, from the parent's up.
func ancestors(yield func(pid string) bool) {
	for pid := strconv.Itoa(os.Getppid()); pid != "" && pid != "0" && yield(pid); {
		pid = procfs.Status(pid, "PPid")
	}
}

// folderOf returns where /proc shows the memory and files of a process, even if its main thread has ended.
func folderOf(pid string) string {
	id, _ := strconv.Atoi(pid)
	return "/proc/" + strconv.Itoa(threads.Representative(id))
}

// environOf returns the environment that a process started with, or none if it is another user's.
func environOf(pid string) []string {
	environ, _ := os.ReadFile(folderOf(pid) + "/environ")
	return strings.Split(string(environ), "\x00")
}
