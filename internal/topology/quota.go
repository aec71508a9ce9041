package topology

import (
	"io/fs"
	"math"
	"strconv"
	"strings"
)

const noQuota = math.MaxInt

// quota returns how many whole CPUs' worth of time this process's cgroups let it use.
func quota(root fs.FS) int {
	least := noQuota
	for dir, v1 := range cgroups(root, "cpu") {
		limit := limitV2
		if v1 {
			limit = limitV1
		}
		least = min(least, limit(root, dir))
	}
	return least
}

func limitV2(root fs.FS, dir string) int {
	text, _ := fs.ReadFile(root, dir+"/cpu.max")
	budget, period, _ := strings.Cut(string(text), " ")
	return wholeCPUs(budget, period)
}

func limitV1(root fs.FS, dir string) int {
	budget, _ := fs.ReadFile(root, dir+"/cpu.cfs_quota_us")
	period, _ := fs.ReadFile(root, dir+"/cpu.cfs_period_us")
	return wholeCPUs(string(budget), string(period))
}

// wholeCPUs takes "max", -1 and a missing file alike for no limit.
func wholeCPUs(budget, period string) int {
	b, _ := strconv.Atoi(strings.TrimSpace(budget))
	p, _ := strconv.Atoi(strings.TrimSpace(period))
	if b <= 0 || p <= 0 {
		return noQuota
	}
	return b / p
}
