//go:build !amd64

package spinlock

// goroutine need not tell goroutines apart where none gets a bias.
func goroutine() uintptr { return 1 }
