//go:build !amd64

package datatype

import "unsafe"

// copyGroups copies nothing: the plain loops do it all.
func copyGroups(_, _ unsafe.Pointer, _, _, _, _ int) int { return 0 }

// copyWide leaves the blocks to them too.
func copyWide(_, _ unsafe.Pointer, _, _, _, _ int) bool { return false }

const canPermute = false

func permuteRecords(_, _ unsafe.Pointer, _, _, _ int, _, _ uint64, _ *[64]byte) {}
