package proxy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// Names of variables; one that ends in * stands for many.
const (
	// ofTheHost describe a machine or a login on it, so mpirun's values would be wrong elsewhere.
	ofTheHost = "HOME USER LOGNAME SHELL MAIL HOST HOSTNAME TMPDIR DISPLAY XAUTHORITY KRB5CCNAME SSH_* XDG_RUNTIME_DIR XDG_SESSION_* " +
		"DBUS_SESSION_BUS_ADDRESS CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK " +
		"SLURMD_NODENAME SLURM_CPUS_ON_NODE SLURM_GPUS_ON_NODE SLURM_TOPOLOGY_*"
	// ofTheStep describe the job step of one task that a proxy is to srun, and not the job.
	ofTheStep = "SLURM_* SRUN_* PMI_* PMIX_*"
)

func among(names, name string) bool {
	for pattern := range strings.FieldsSeq(names) {
		if prefix, many := strings.CutSuffix(pattern, "*"); name == pattern || many && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// mergeEnviron lays mpirun's environment over that of a login on another host.
func mergeEnviron(login []string, settings control.Settings) map[string]string {
	merged := make(map[string]string)
	for _, entry := range login {
		if name, value, _ := strings.Cut(entry, "="); among(ofTheHost, name) || !among(ofTheStep, name) {
			merged[name] = value
		}
	}
	for _, entry := range settings.Environ {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "PATH" || name == "LD_LIBRARY_PATH":
			merged[name] = joinLists(value, merged[name])
		case !among(ofTheHost, name):
			merged[name] = value
		}
	}
	if settings.Prefix != "" {
		merged["PATH"] = joinLists(filepath.Join(settings.Prefix, "bin"), merged["PATH"])
		merged["LD_LIBRARY_PATH"] = joinLists(filepath.Join(settings.Prefix, "lib"), merged["LD_LIBRARY_PATH"])
	}
	delete(merged, "")
	return merged
}

// joinLists adds to a list of directories those of another that it lacks.
func joinLists(first, second string) string {
	list := filepath.SplitList(first)
	for _, directory := range filepath.SplitList(second) {
		if !slices.Contains(list, directory) {
			list = append(list, directory)
		}
	}
	return strings.Join(list, ":")
}

func setEnviron(variables map[string]string) error {
	os.Clearenv()
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("setting %q: %w", name, err)
		}
	}
	return nil
}
