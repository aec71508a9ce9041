package spinlock

// goroutine returns a number, not 0, that no other live goroutine has: the address of its descriptor.
func goroutine() uintptr
