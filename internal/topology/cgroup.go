package topology

import (
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
)

// cgroups yields the directories whose limits for a controller apply to this process, and whether
// each is of version 1. Every ancestor's limit applies. Walking up to them also finds the limit in
// a container that mounts its own group as the root, under a path that /proc does not give.
func cgroups(root fs.FS, controller string) iter.Seq2[string, bool] {
	return func(yield func(dir string, v1 bool) bool) {
		memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
		for line := range strings.Lines(string(memberships)) {
			_, line, _ = strings.Cut(strings.TrimSuffix(line, "\n"), ":")
			controllers, group, _ := strings.Cut(line, ":")
			mount, v1 := "sys/fs/cgroup", slices.Contains(strings.Split(controllers, ","), controller)
			if v1 {
				mount = path.Join(mount, controller)
			} else if controllers != "" {
				continue
			}
			for group = path.Join("/", group); ; group = path.Dir(group) {
				if !yield(path.Join(mount, group), v1) {
					return
				}
				if group == "/" {
					break
				}
			}
		}
	}
}
