package rma

import (
	"iter"
	"math"
	"slices"
	"sort"
	"unsafe"
)

// A region is memory that is attached to a dynamic window.
type region struct {
	start, end int
	memory     unsafe.Pointer // keeps Go's memory alive
}

// regions are in order, and do not overlap. They are kept in short groups, none empty, so that
// attaching or detaching one moves few others.
type regions [][]region

const longestGroup = 256

// search returns the place of the first region that ends after an address, or else the end of the
// last group. There must be a group.
func (r regions) search(address int) (group, index int) {
	group = sort.Search(len(r)-1, func(i int) bool { return r[i][len(r[i])-1].end > address })
	return group, sort.Search(len(r[group]), func(i int) bool { return r[group][i].end > address })
}

// from returns the first region that ends after an address, or nil.
func (r regions) from(address int) *region {
	if len(r) > 0 {
		if group, index := r.search(address); index < len(r[group]) {
			return &r[group][index]
		}
	}
	return nil
}

func (r regions) cover(address, length int) bool {
	if address < 0 || length > math.MaxInt-address {
		return false
	}
	for end := address + length; address < end; {
		next := r.from(address)
		if next == nil || next.start > address {
			return false
		}
		address = next.end
	}
	return true
}

func (r *regions) insert(added region) {
	if len(*r) == 0 {
		*r = regions{{added}}
		return
	}
	group, index := r.search(added.start)
	grown := slices.Insert((*r)[group], index, added)
	if (*r)[group] = grown; len(grown) > longestGroup {
		const half = longestGroup / 2
		*r = slices.Replace(*r, group, group+1, slices.Clone(grown[:half]), slices.Clone(grown[half:]))
	}
}

// remove takes out the region that starts at an address.
func (r *regions) remove(address int) {
	group, index := r.search(address)
	if (*r)[group] = slices.Delete((*r)[group], index, index+1); len((*r)[group]) == 0 {
		*r = slices.Delete(*r, group, group+1)
	}
}

func (r regions) all() iter.Seq[region] {
	return func(yield func(region) bool) {
		for _, group := range r {
			for _, each := range group {
				if !yield(each) {
					return
				}
			}
		}
	}
}
