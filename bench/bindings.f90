! bindings: what users of Fortran do, timed as timing.h times the C programs.
!
! Rank 0 prints a "row microseconds" line for each batch, and "end" after the last. $GATE works as in timing.h.
! A row's number counts doubles, or for Comm_rank calls. Most tests send to the right and receive from the left,
! in a ring of all ranks. Each checks its result.

module timing
  use, intrinsic :: iso_fortran_env, only: error_unit, output_unit, real64
  implicit none
  integer, parameter :: edge = 200
  integer :: rank, ranks, left, right
  real(real64) :: stamp = 0 ! changes at every step, alike on all ranks, so that stale data fails the check
  real(real64), asynchronous :: out(edge, edge) = 0, in(edge, edge) = 0

  integer, parameter, private :: batches = 7
  real(real64), parameter, private :: shortest_batch = 0.004_real64 ! seconds
  integer, private :: gate
  logical, private :: gated

  abstract interface
    logical function checked_step(n) ! returns whether its result was right
      integer, intent(in) :: n
    end function
  end interface

contains

  subroutine start()
    use mpi_f08
    character(4096) :: folder, path
    integer :: length
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    call get_environment_variable('GATE', folder, length)
    gated = length > 0
    if (.not. gated) return
    write (path, '(a, "/", i0)') trim(folder), rank
    open (newunit=gate, file=path, access='stream', action='read', status='old')
  end subroutine

  subroutine await_turn()
    character :: byte
    if (gated) read (gate) byte
  end subroutine

  ! Returns the seconds that the slowest rank took.
  real(real64) function batch(name, step, n, steps) result(slowest)
    use mpi_f08
    character(*), intent(in) :: name
    procedure(checked_step) :: step
    integer, intent(in) :: n, steps
    real(real64) :: took
    integer :: i
    call MPI_Barrier(MPI_COMM_WORLD)
    took = -MPI_Wtime()
    do i = 1, steps
      stamp = stamp + 1
      if (step(n)) cycle
      write (error_unit, '("rank ", i0, ": wrong result in ", a)') rank, name
      call MPI_Abort(MPI_COMM_WORLD, 1)
    end do
    took = took + MPI_Wtime()
    call MPI_Allreduce(took, slowest, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
  end function

  subroutine measure(name, step, n)
    character(*), intent(in) :: name
    procedure(checked_step) :: step
    integer, intent(in) :: n
    real(real64) :: took
    integer :: b, steps
    steps = 1
    do b = 1, batches
      call await_turn()
      do while (b == 1) ! asks twice, since one batch may have been interrupted
        took = batch(name, step, n, steps)
        if (took >= shortest_batch) took = batch(name, step, n, steps)
        if (took >= shortest_batch) exit
        steps = 2*steps
      end do
      took = batch(name, step, n, 1 + steps/4) ! refills the caches after the other jobs' turns
      took = batch(name, step, n, steps)
      if (rank == 0) print '(a, "/", i0, 1x, f0.5)', name, n, took/steps*1e6_real64
      flush (output_unit)
    end do
  end subroutine

  subroutine finish()
    use mpi_f08
    call await_turn()
    if (rank == 0) print '(a)', 'end'
    flush (output_unit)
    call MPI_Finalize()
  end subroutine
end module

module f08_steps
  use mpi_f08
  use timing
  implicit none
  type(MPI_Win) :: window

contains

  logical function comm_rank(n)
    integer, intent(in) :: n
    integer :: me, i
    do i = 1, n
      call MPI_Comm_rank(MPI_COMM_WORLD, me)
    end do
    comm_rank = me == rank
  end function

  logical function iprobe(tag)
    integer, intent(in) :: tag
    logical :: found
    call MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, found, MPI_STATUS_IGNORE)
    iprobe = .not. found
  end function

  logical function round_trip(n)
    integer, intent(in) :: n
    type(MPI_Status) :: status
    out(:n, 1) = stamp
    if (rank == 0) call MPI_Send(out, n, MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD)
    call MPI_Recv(in, n, MPI_DOUBLE_PRECISION, left, 0, MPI_COMM_WORLD, status)
    if (rank /= 0) call MPI_Send(out, n, MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD)
    round_trip = in(n, 1) == stamp .and. status%MPI_SOURCE == left
  end function

  logical function row_section(n)
    integer, intent(in) :: n
    out(2, :n) = stamp
    call MPI_Sendrecv(out(2, :n), n, MPI_DOUBLE_PRECISION, right, 0, &
                      in(1, :n), n, MPI_DOUBLE_PRECISION, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    row_section = in(1, n) == stamp
  end function

  ! A section of 100 rows, in as many columns as hold n.
  logical function block_section(n)
    integer, intent(in) :: n
    out(:100, :n/100) = stamp
    call MPI_Sendrecv(out(:100, :n/100), n, MPI_DOUBLE_PRECISION, right, 0, &
                      in(:100, :n/100), n, MPI_DOUBLE_PRECISION, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    block_section = in(100, n/100) == stamp
  end function

  logical function halo(n)
    integer, intent(in) :: n
    type(MPI_Request) :: requests(4)
    out(:n, 1:2) = stamp
    call MPI_Irecv(in(:n, 1), n, MPI_DOUBLE_PRECISION, left, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Irecv(in(:n, 2), n, MPI_DOUBLE_PRECISION, right, 1, MPI_COMM_WORLD, requests(2))
    call MPI_Isend(out(:n, 1), n, MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD, requests(3))
    call MPI_Isend(out(:n, 2), n, MPI_DOUBLE_PRECISION, left, 1, MPI_COMM_WORLD, requests(4))
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)
    halo = all(in(n, 1:2) == stamp)
  end function

  logical function allreduce(n)
    integer, intent(in) :: n
    in(:n, 1) = stamp
    call MPI_Allreduce(MPI_IN_PLACE, in, n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    allreduce = in(n, 1) == stamp*ranks
  end function

  logical function bcast_section(n)
    integer, intent(in) :: n
    integer :: root
    root = int(modulo(stamp, real(ranks, real64)))
    if (rank == root) in(1, :n) = stamp
    call MPI_Bcast(in(1, :n), n, MPI_DOUBLE_PRECISION, root, MPI_COMM_WORLD)
    bcast_section = in(1, n) == stamp
  end function

  logical function put_fence(n)
    integer, intent(in) :: n
    out(:n, 1) = stamp
    call MPI_Put(out, n, MPI_DOUBLE_PRECISION, right, 0_MPI_ADDRESS_KIND, n, MPI_DOUBLE_PRECISION, window)
    call MPI_Win_fence(0, window)
    put_fence = in(n, 1) == stamp
    call MPI_Win_fence(0, window)
  end function
end module

! The same calls through the older module, whose handles and statuses are integers.
module use_mpi_steps
  use mpi
  use timing
  implicit none
  private
  public :: old_comm_rank, old_halo, old_row_section

contains

  logical function old_comm_rank(n)
    integer, intent(in) :: n
    integer :: me, i, error
    do i = 1, n
      call MPI_Comm_rank(MPI_COMM_WORLD, me, error)
    end do
    old_comm_rank = me == rank
  end function

  logical function old_halo(n)
    integer, intent(in) :: n
    integer :: requests(4), statuses(MPI_STATUS_SIZE, 4), error
    out(:n, 1:2) = stamp
    call MPI_Irecv(in(1, 1), n, MPI_DOUBLE_PRECISION, left, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Irecv(in(1, 2), n, MPI_DOUBLE_PRECISION, right, 1, MPI_COMM_WORLD, requests(2), error)
    call MPI_Isend(out(1, 1), n, MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD, requests(3), error)
    call MPI_Isend(out(1, 2), n, MPI_DOUBLE_PRECISION, left, 1, MPI_COMM_WORLD, requests(4), error)
    call MPI_Waitall(4, requests, statuses, error)
    old_halo = all(in(n, 1:2) == stamp) .and. statuses(MPI_TAG, 2) == 1
  end function

  logical function old_row_section(n)
    integer, intent(in) :: n
    integer :: error
    out(2, :n) = stamp
    call MPI_Sendrecv(out(2, :n), n, MPI_DOUBLE_PRECISION, right, 0, &
                      in(1, :n), n, MPI_DOUBLE_PRECISION, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    old_row_section = in(1, n) == stamp
  end function
end module

program bindings
  use f08_steps
  use use_mpi_steps
  implicit none
  call start()
  call measure('comm-rank', comm_rank, 10)
  call measure('iprobe', iprobe, 0)
  call measure('round-trip', round_trip, 3)
  call measure('row-section', row_section, 125)
  call measure('block-section', block_section, 12500)
  call measure('halo', halo, 3)
  call measure('halo', halo, edge)
  call measure('allreduce', allreduce, 3)
  call measure('bcast-section', bcast_section, 125)
  call MPI_Win_create(in, 8_MPI_ADDRESS_KIND*edge, 8, MPI_INFO_NULL, MPI_COMM_WORLD, window)
  call MPI_Win_fence(0, window)
  call measure('put-fence', put_fence, 125)
  call MPI_Win_free(window)
  call measure('use-mpi-comm-rank', old_comm_rank, 10)
  call measure('use-mpi-halo', old_halo, 3)
  call measure('use-mpi-row-section', old_row_section, 125)
  call finish()
end program
