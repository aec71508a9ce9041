package cpu

// Fence keeps every earlier load and store, plain ones too, before every later one. An atomic add
// would not: on ARMv8.0 it is a load-acquire and a store-release, between which an earlier store
// and a later load may pass each other.
func Fence()
