package procfs

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAProcessWhoseNameLooksLikeFields(t *testing.T) {
	const name = "a) R 1 (b"
	path := filepath.Join(t.TempDir(), name)
	if err := os.Symlink("/bin/sh", path); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(path, "-c", "kill -STOP $$")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := unix.Wait4(cmd.Process.Pid, nil, unix.WUNTRACED, nil); err != nil {
		t.Error(err)
	}
	task := strconv.Itoa(cmd.Process.Pid)
	if s, ok := ReadStat(task); !ok || s.Name != name || s.State != 'T' || s.Parent != os.Getpid() || s.Threads != 1 {
		t.Errorf("got %+v, %t", s, ok)
	}
	// "Pid" ends two other keys.
	for key, want := range map[string]string{"Name": name, "Pid": task, "PPid": strconv.Itoa(os.Getpid()), "Absent": ""} {
		if got := Status(task, key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if s, ok := ReadStat(task); ok || s != (Stat{}) || Status(task, "Name") != "" {
		t.Errorf("a process that is gone gave %+v, %t", s, ok)
	}
}
