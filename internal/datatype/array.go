package datatype

import (
	"math"
	"slices"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// An Order says which index of an array varies fastest. The values are the standard ABI's.
type Order int

// The orders.
const (
	OrderC       Order = 12 // the last index
	OrderFortran Order = 15 // the first index
)

// A Distribution says how one dimension of an array is dealt to processes.
// The values are the standard ABI's.
type Distribution int

// The distributions.
const (
	DistributeNone   Distribution = 16
	DistributeBlock  Distribution = 17
	DistributeCyclic Distribution = 18
)

// DefaultBlock asks Darray for a distribution's usual block size. It is the standard ABI's
// MPI_DISTRIBUTE_DFLT_DARG, so blocks of 19 cannot be asked for in that ABI.
const DefaultBlock = 19

// LiteralBlock asks Darray for blocks of 19, on behalf of ABIs that have no such flaw.
const LiteralBlock = math.MinInt32 + DefaultBlock

// dimension returns the index of the i-th fastest of n dimensions.
func (o Order) dimension(i, n int) int {
	if o == OrderC {
		return n - 1 - i
	}
	return i
}

// Subarray returns the type of a box within an array. Its extent is the whole array's.
func Subarray(sizes, subsizes, starts []int, order Order, old *Type) (*Type, error) {
	if err := checkArray(sizes, order, old, len(subsizes), len(starts)); err != nil {
		return nil, err
	}
	numbers := append(make([]int, 0, usualNumbers), len(sizes))
	numbers = append(append(append(numbers, sizes...), subsizes...), starts...)
	return regular(CombinerSubarray, old, append(numbers, int(order))...)
}

// usualNumbers is the room on the stack for the recipe of an array.
const usualNumbers = 24

func (b *builder) subarray(numbers []int, old *Type) error {
	n, lists := numbers[0], numbers[1:]
	sizes, subsizes, starts, order := lists[:n], lists[n:], lists[2*n:], Order(lists[3*n])
	for d, size := range sizes {
		if subsizes[d] < 0 || starts[d] < 0 || starts[d] > size-subsizes[d] {
			return mpierr.New(mpierr.Arg, "dimension %d: %d elements from index %d do not lie within its size of %d",
				d, subsizes[d], starts[d], size)
		}
	}
	for i := range n {
		d, row := order.dimension(i, n), b.row(i, old)
		b.add(row, b.product(starts[d], row.extent), subsizes[d])
		b.resize(0, b.product(sizes[d], row.extent))
	}
	return nil
}

// row returns what the i-th fastest dimension of an array is made of: its elements, or the dimensions so far.
func (b *builder) row(i int, element *Type) *Type {
	if i == 0 {
		return element
	}
	return b.build()
}

// Darray returns the type of one rank's share of an array that is dealt over a row-major grid
// of processes, in blocks of the given sizes. Its extent is the whole array's.
func Darray(processes, rank int, sizes []int, distributions []Distribution, blocks, grid []int, order Order, old *Type) (*Type, error) {
	if err := checkArray(sizes, order, old, len(distributions), len(blocks), len(grid)); err != nil {
		return nil, err
	}
	numbers := append(append(make([]int, 0, usualNumbers), processes, rank, len(sizes)), sizes...)
	for _, distribution := range distributions {
		numbers = append(numbers, int(distribution))
	}
	return regular(CombinerDarray, old, append(append(append(numbers, blocks...), grid...), int(order))...)
}

func (b *builder) darray(numbers []int, old *Type) error {
	processes, rank, n, lists := numbers[0], numbers[1], numbers[2], numbers[3:]
	sizes, distributions, blocks, grid, order := lists[:n], lists[n:], lists[2*n:], lists[3*n:4*n], Order(lists[4*n])
	coordinates, err := gridCoordinates(processes, rank, grid)
	if err != nil {
		return err
	}
	for i := range n {
		d, row := order.dimension(i, n), b.row(i, old)
		block, err := blockSize(d, sizes[d], Distribution(distributions[d]), blocks[d], grid[d])
		if err != nil {
			return err
		}
		coordinate, among := coordinates[d], grid[d]
		if Distribution(distributions[d]) == DistributeNone {
			coordinate, among = 0, 1
		}
		b.deal(row, sizes[d], block, coordinate, among)
	}
	return nil
}

// deal fills an empty builder with one process's share of size rows, dealt round in blocks.
func (b *builder) deal(row *Type, size, block, process, processes int) {
	whole, rest := size/block, size%block
	extent := b.product(size, row.extent) // every offset below is smaller
	b.uniform = row.uniform
	if process < whole {
		b.add(row, 0, block)
		count, stride := (whole-process-1)/processes+1, 0
		if count > 1 {
			stride = processes * block * row.extent
		}
		b.addStrided(b.build(), process*block*row.extent, count, stride)
	}
	if whole%processes == process {
		b.add(row, whole*block*row.extent, rest)
	}
	b.resize(0, extent)
}

// blockSize returns the block size with which a cyclic deal gives the distribution of dimension d.
func blockSize(d, size int, distribution Distribution, block, processes int) (int, error) {
	least, usual := (size-1)/processes+1, block == DefaultBlock
	if block == LiteralBlock {
		block = DefaultBlock
	}
	switch {
	case distribution == DistributeNone:
		return size, nil
	case distribution != DistributeBlock && distribution != DistributeCyclic:
		return 0, mpierr.New(mpierr.Arg, "dimension %d: %d is not a distribution", d, distribution)
	case usual && distribution == DistributeBlock:
		return least, nil
	case usual:
		return 1, nil
	case block < 1:
		return 0, mpierr.New(mpierr.Arg, "dimension %d: block size %d is not positive", d, block)
	case distribution == DistributeBlock && block < least:
		return 0, mpierr.New(mpierr.Arg, "dimension %d: %d blocks of %d do not cover its size of %d", d, processes, block, size)
	}
	return block, nil
}

func gridCoordinates(processes, rank int, grid []int) ([]int, error) {
	var c checked
	total := 1
	for d, n := range grid {
		if n < 1 {
			return nil, mpierr.New(mpierr.Arg, "dimension %d of the process grid has size %d", d, n)
		}
		total = c.product(total, n)
	}
	if c.overflow || total != processes {
		return nil, mpierr.New(mpierr.Arg, "a grid of %v does not have %d processes", grid, processes)
	}
	if rank < 0 || rank >= processes {
		return nil, mpierr.New(mpierr.Rank, "rank %d is not among %d processes", rank, processes)
	}
	coordinates := make([]int, len(grid))
	for d, n := range slices.Backward(grid) {
		coordinates[d], rank = rank%n, rank/n
	}
	return coordinates, nil
}

func checkArray(sizes []int, order Order, old *Type, listLengths ...int) error {
	switch {
	case old == nil:
		return errNull()
	case len(sizes) == 0:
		return mpierr.New(mpierr.Dims, "an array needs at least one dimension")
	case order != OrderC && order != OrderFortran:
		return mpierr.New(mpierr.Arg, "order %d is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order)
	}
	for _, n := range listLengths {
		if n != len(sizes) {
			return mpierr.New(mpierr.Arg, "a list of %d values describes an array of %d dimensions", n, len(sizes))
		}
	}
	for d, size := range sizes {
		if size < 1 {
			return mpierr.New(mpierr.Arg, "dimension %d has size %d", d, size)
		}
	}
	return nil
}
