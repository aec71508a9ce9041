//go:build !amd64 && !arm64

package threads

// CalmSysmon does nothing on this processor, for which it has no signal handler.
func CalmSysmon() {}
