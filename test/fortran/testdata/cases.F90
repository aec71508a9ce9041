! What every style of every ABI must get right. cases.c is its C half.
#include "style.h"

module common
  USE_MPI
  use, intrinsic :: iso_c_binding
  implicit none
  INCLUDE_MPI
  integer, parameter :: AINT = MPI_ADDRESS_KIND
  integer(AINT), parameter :: big = 5000000000_AINT
  integer :: rank, ranks, next, previous, e
  integer :: calls = 0

  interface
    integer(c_intptr_t) function attribute_in_c(comm, keyval) bind(C)
      import
      integer(c_int), value :: comm, keyval
    end function
    subroutine set_attribute_in_c(comm, keyval, address) bind(C)
      import
      integer(c_int), value :: comm, keyval
      integer(c_intptr_t), value :: address
    end subroutine
    integer(c_int) function size_in_c(comm) bind(C)
      import
      integer(c_int), value :: comm
    end function
    integer(c_int) function barriers_profiled() bind(C)
      import
    end function
    subroutine latest_spawn(text) bind(C)
      import
      character(kind=c_char) :: text(80)
    end subroutine
  end interface

contains

  subroutine check(ok, line)
    logical, intent(in) :: ok
    integer, intent(in) :: line
    if (ok) return
    print '(a,i0,a,i0)', 'rank ', rank, ' fails at cases.F90:', line
    error stop
  end subroutine

  subroutine messages
    integer :: out(3), in(3), n, index, indices(3), many(300), i
    HANDLE(MPI_Request) :: requests(3), long_list(600)
    HANDLE(MPI_Message) :: message
    STATUS(status)
    STATUSES(statuses, 3)
    logical :: flag

    out = [rank, 10, 20]
    call MPI_Sendrecv(out, 2, MPI_INTEGER, next, 7, in, 3, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, status, e)
    call MPI_Get_count(status, MPI_INTEGER, n, e)
    CHECK(e == MPI_SUCCESS .and. n == 2 .and. in(1) == previous)
    CHECK(FIELD(status, MPI_SOURCE) == previous .and. FIELD(status, MPI_TAG) == 7)
    call MPI_Barrier(MPI_COMM_WORLD, e)

    call MPI_Recv(in, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status, e)
    CHECK(FIELD(status, MPI_SOURCE) == MPI_PROC_NULL .and. FIELD(status, MPI_TAG) == MPI_ANY_TAG)

    requests = MPI_REQUEST_NULL
    call MPI_Irecv(in, 1, MPI_INTEGER, previous, 1, MPI_COMM_WORLD, requests(3), e)
    call MPI_Send(out, 1, MPI_INTEGER, next, 1, MPI_COMM_WORLD, e)
    call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, e)
    CHECK(index == 3 .and. requests(3) == MPI_REQUEST_NULL)
    call MPI_Testany(3, requests, index, flag, status, e)
    CHECK(flag .and. index == MPI_UNDEFINED)

    call MPI_Irecv(in, 1, MPI_INTEGER, previous, 2, MPI_COMM_WORLD, requests(2), e)
    call MPI_Send(out, 1, MPI_INTEGER, next, 2, MPI_COMM_WORLD, e)
    indices = -7
    call MPI_Waitsome(3, requests, n, indices, statuses, e)
    CHECK(n == 1 .and. all(indices == [2, -7, -7]) .and. FIELD_AT(statuses, 1, MPI_TAG) == 2)
    call MPI_Testsome(3, requests, n, indices, MPI_STATUSES_IGNORE, e)
    CHECK(n == MPI_UNDEFINED)

    call MPI_Irecv(in(1), 1, MPI_INTEGER, previous, 3, MPI_COMM_WORLD, requests(1), e)
    call MPI_Irecv(in(2), 1, MPI_INTEGER, previous, 4, MPI_COMM_WORLD, requests(3), e)
    call MPI_Send(out, 1, MPI_INTEGER, next, 4, MPI_COMM_WORLD, e)
    call MPI_Send(out, 1, MPI_INTEGER, next, 3, MPI_COMM_WORLD, e)
    call MPI_Waitall(3, requests, statuses, e)
    CHECK(FIELD_AT(statuses, 1, MPI_TAG) == 3 .and. FIELD_AT(statuses, 3, MPI_TAG) == 4)

    do i = 1, 300
      call MPI_Irecv(many(i), 1, MPI_INTEGER, previous, 5, MPI_COMM_WORLD, long_list(i), e)
      call MPI_Isend(out(2), 1, MPI_INTEGER, next, 5, MPI_COMM_WORLD, long_list(300 + i), e)
    end do
    call MPI_Waitall(600, long_list, MPI_STATUSES_IGNORE, e)
    call MPI_F_sync_reg(many)
    CHECK(all(many == 10) .and. long_list(600) == MPI_REQUEST_NULL)

    call MPI_Isend(out, 3, MPI_INTEGER, next, 6, MPI_COMM_WORLD, requests(1), e)
    call MPI_Mprobe(previous, 6, MPI_COMM_WORLD, message, status, e)
    call MPI_Mrecv(in, 3, MPI_INTEGER, message, MPI_STATUS_IGNORE, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
    CHECK(message == MPI_MESSAGE_NULL .and. in(3) == 20)

    ! Nothing may have been written to the sentinels.
    CHECK(FIELD(MPI_STATUS_IGNORE, MPI_TAG) == 0 .and. FIELD_AT(MPI_STATUSES_IGNORE, 1, MPI_TAG) == 0)
  end subroutine

  subroutine buffers
    integer, volatile :: a(2)
    integer :: room(500), size
    integer(AINT) :: address(2)
    HANDLE(MPI_Datatype) :: absolute
    type(c_ptr) :: memory
    double precision, pointer :: numbers(:)
    complex :: z(2)
#if defined(PEER_mpich) && !defined(STYLE_MODULE) && !defined(STYLE_F08)
    integer(AINT) :: MPI_Aint_add, MPI_Aint_diff
#endif

    call MPI_Get_address(a(1), address(1), e)
    call MPI_Get_address(a(2), address(2), e)
    CHECK(MPI_Aint_diff(address(2), address(1)) == 4 .and. MPI_Aint_add(address(1), 4_AINT) == address(2))
    call MPI_Type_create_struct(1, [1], address(2:2), [MPI_INTEGER], absolute, e)
    call MPI_Type_commit(absolute, e)
    a = rank + 5
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD, e)
    call MPI_Type_free(absolute, e)
    CHECK(a(1) == rank + 5 .and. a(2) == 5 .and. absolute == MPI_DATATYPE_NULL)

    call MPI_Buffer_attach(room, 2000, e)
#ifdef STYLE_F08
    call MPI_Buffer_detach(memory, size, e)
    call MPI_Get_address(room, address(1), e)
    CHECK(transfer(memory, big) == address(1))
    call MPI_Alloc_mem(80_AINT, MPI_INFO_NULL, memory, e)
#else
    room = 3
    call MPI_Buffer_detach(room, size, e)
    CHECK(all(room == 3))
#if defined(STYLE_MODULE) && !defined(PEER_mpich)
    call MPI_Alloc_mem(80_AINT, MPI_INFO_NULL, memory, e)
#else
    call MPI_Alloc_mem(80_AINT, MPI_INFO_NULL, address(1), e)
    memory = transfer(address(1), memory)
#endif
#endif
    CHECK(size == 2000)
    call c_f_pointer(memory, numbers, [10])
    numbers = 1
    call MPI_Free_mem(numbers, e)
    CHECK(e == MPI_SUCCESS)

#if defined(STYLE_MODULE) || defined(STYLE_F08)
    call MPI_Sizeof(z, size, e)
    CHECK(size == 8)
    call MPI_Sizeof(1.0, size, e)
    CHECK(size == 4)
#endif
  end subroutine

  subroutine collectives
    double precision :: x(2), start
    integer :: in(ranks), out(ranks), ones(ranks), bytes(ranks), i
    HANDLE(MPI_Datatype) :: types(ranks)
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Op) :: op
    logical :: flag

    start = MPI_Wtime()
    x = [1d0, dble(rank)]
    call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
    CHECK(nint(x(1)) == ranks)
    x = [dble(-rank), dble(rank)]
    call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, MPI_COMM_WORLD, e)
    CHECK(nint(x(2)) == ranks - 1)
    call MPI_Allreduce(rank == 1, flag, 1, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD, e)
    CHECK(flag .eqv. .true.)

    out = rank
    ones = 1
    bytes = [(4 * i, i = 0, ranks - 1)]
    types = MPI_INTEGER
    call MPI_Ialltoallw(out, ones, bytes, types, in, ones, bytes, types, MPI_COMM_WORLD, request, e)
    call MPI_Wait(request, MPI_STATUS_IGNORE, e)
    call MPI_F_sync_reg(in)
    CHECK(all(in == bytes / 4))

    call MPI_Op_create(append_digit, .false., op, e)
    call MPI_Op_commutative(op, flag, e)
    call MPI_Allreduce(rank + 1, i, 1, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call MPI_Op_free(op, e)
    CHECK(.not. flag .and. i == 123 .and. op == MPI_OP_NULL)
    CHECK(PMPI_Wtime() > start .and. MPI_Wtick() > 0 .and. MPI_Wtick() < 1)
  end subroutine

#ifdef STYLE_F08
  subroutine append_digit(in, inout, n, datatype)
    type(c_ptr), value :: in, inout
    integer, pointer :: left, right
#else
  subroutine append_digit(left, right, n, datatype)
    integer :: left, right
#endif
    integer :: n
    HANDLE(MPI_Datatype) :: datatype
#ifdef STYLE_F08
    call c_f_pointer(in, left)
    call c_f_pointer(inout, right)
#endif
    CHECK(n == 1 .and. datatype == MPI_INTEGER)
    right = left * merge(10, 100, right < 10) + right
  end subroutine

  subroutine strings
    character(MPI_MAX_OBJECT_NAME) :: name
    character(MPI_MAX_PROCESSOR_NAME) :: host
    character(MPI_MAX_INFO_KEY) :: key
    character(12) :: value
    character(3) :: short(2)
    HANDLE(MPI_Info) :: info
    integer :: n
    logical :: flag

    call MPI_Comm_set_name(MPI_COMM_SELF, ' my self   ', e)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, n, e)
    CHECK(name == ' my self' .and. n == 8)
    call MPI_Get_processor_name(host, n, e)
    CHECK(n > 0 .and. n == len_trim(host) .and. index(host, achar(0)) == 0)

    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  colour ', '  deep red  ', e)
    call MPI_Info_get_nthkey(info, 0, key, e)
    call MPI_Info_get_valuelen(info, 'colour', n, flag, e)
    CHECK(key == 'colour' .and. flag .and. n == 8)
    call MPI_Info_get(info, 'colour', 12, value, flag, e)
    CHECK(flag .and. value == 'deep red')
    short = 'xyz'
    call MPI_Info_get(info, 'colour', 3, short(1), flag, e)
    CHECK(short(1) == 'dee' .and. short(2) == 'xyz')
    call MPI_Info_get(info, 'shape', 12, value, flag, e)
    CHECK(.not. flag .and. value == 'deep red')
#ifndef PEER_openmpi
    value = 'untouched'
    n = 0
    call MPI_Info_get_string(info, 'colour', n, value, flag, e)
    CHECK(flag .and. n == 8 .and. value == 'untouched')
    n = 4
    call MPI_Info_get_string(info, 'colour', n, value, flag, e)
    CHECK(flag .and. n == 8 .and. value == 'deep')
#endif
    call MPI_Info_free(info, e)
  end subroutine

  ! cases.c stands in for the library here, and shows what C is given.
  subroutine argument_lists
    character(8) :: commands(2), argv(3), argvs(2, 3)
    character(80) :: seen
    integer :: codes(2)
    HANDLE(MPI_Comm) :: children

    argv = [character(8) :: ' -v', 'a b', ' ']
    call MPI_Comm_spawn(' prog ', argv, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, children, codes, e)
    call latest_spawn(seen)
    CHECK(seen == 'prog[-v][a b] codes')
    call MPI_Comm_spawn('prog', MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, children, MPI_ERRCODES_IGNORE, e)
    call latest_spawn(seen)
    CHECK(seen == 'prog null')

    commands = [character(8) :: 'one', 'two']
    argvs(1, :) = [character(8) :: 'a', 'b', ' ']
    argvs(2, :) = [character(8) :: 'c', ' ', 'not this']
    call MPI_Comm_spawn_multiple(2, commands, argvs, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_SELF, children, codes, e)
    call latest_spawn(seen)
    CHECK(seen == 'one[a][b]two[c] codes')
    call MPI_Comm_spawn_multiple(2, commands, MPI_ARGVS_NULL, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_SELF, children, codes, e)
    call latest_spawn(seen)
    CHECK(seen == 'one nulltwo null codes')
  end subroutine

  subroutine attributes
    integer :: key, plain, none
    integer(AINT) :: value
    HANDLE(MPI_Comm) :: first, second
    logical :: flag

    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, e)
    CHECK(flag .and. value >= 32767 .and. value <= huge(1))

    call MPI_Comm_create_keyval(add_state, count_deletion, key, big, e)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, plain, big, e)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, none, big, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, first, e)
    CHECK(size_in_c(VALUE_OF(first)) == ranks)
    call MPI_Comm_set_attr(first, key, 1_AINT, e)
    call MPI_Comm_set_attr(first, plain, -big, e)
    call MPI_Comm_set_attr(first, none, big, e)
    call MPI_Comm_dup(first, second, e)
    call MPI_Comm_get_attr(second, key, value, flag, e)
    CHECK(flag .and. value == big + 1)
    call MPI_Comm_get_attr(second, plain, value, flag, e)
    CHECK(flag .and. value == -big)
    CHECK(attribute_in_c(VALUE_OF(second), plain) == -big)
    call MPI_Comm_get_attr(second, none, value, flag, e)
    CHECK(.not. flag)
    call set_attribute_in_c(VALUE_OF(second), none, big + 8)
    call MPI_Comm_get_attr(second, none, value, flag, e)
    CHECK(flag .and. value == big + 8)

    calls = 0
    call MPI_Comm_free(second, e)
    call MPI_Comm_free(first, e)
    call MPI_Comm_free_keyval(key, e)
    CHECK(calls == 2 .and. key == MPI_KEYVAL_INVALID .and. first == MPI_COMM_NULL)
  end subroutine

  subroutine add_state(comm, key, state, in, out, flag, ierror)
    HANDLE(MPI_Comm) :: comm
    integer :: key, ierror, size
    integer(AINT) :: state, in, out
    logical :: flag
    call MPI_Comm_size(comm, size, ierror)
    CHECK(size == ranks .and. attribute_in_c(VALUE_OF(comm), key) == in)
    out = in + state
    flag = .true.
  end subroutine

  subroutine count_deletion(comm, key, value, state, ierror)
    HANDLE(MPI_Comm) :: comm
    integer :: key, ierror
    integer(AINT) :: value, state
    CHECK(state == big .and. (value == 1 .or. value == big + 1))
    calls = calls + 1
    ierror = MPI_SUCCESS
  end subroutine

#ifndef STYLE_F08
  ! The calls of MPI-1 take default integers where their successors take addresses.
  subroutine old_forms
    integer :: key, comm, value(2), extent(2), datatype
    logical :: flag

    value = 99
    call MPI_Attr_get(MPI_COMM_WORLD, MPI_TAG_UB, value(1), flag, e)
    CHECK(flag .and. value(1) >= 32767 .and. value(2) == 99)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0, e)
    call MPI_Attr_put(MPI_COMM_SELF, key, -3, e)
    call MPI_Comm_dup(MPI_COMM_SELF, comm, e)
    call MPI_Attr_get(comm, key, value(1), flag, e)
    CHECK(flag .and. all(value == [-3, 99]))
    call MPI_Comm_free(comm, e)

    call MPI_Type_struct(2, [1, 1], [0, 8], [MPI_INTEGER, MPI_DOUBLE_PRECISION], datatype, e)
    extent = 99
    call MPI_Type_extent(datatype, extent(1), e)
    CHECK(all(extent == [16, 99]))
    call MPI_Type_free(datatype, e)
#ifndef PEER_openmpi
    call MPI_Type_struct(3, [1, 1, 1], [-4, 0, 20], [MPI_LB, MPI_INTEGER, MPI_UB], datatype, e)
    call MPI_Type_lb(datatype, extent(1), e)
    call MPI_Type_ub(datatype, extent(2), e)
    CHECK(all(extent == [-4, 20]))
    call MPI_Type_free(datatype, e)
#endif
  end subroutine
#endif

  subroutine errors
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_Comm) :: comm
    character(MPI_MAX_ERROR_STRING) :: text
    integer :: code, class, n

    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(comm, handler, e)
    call MPI_Errhandler_free(handler, e)
    calls = 0
    call MPI_Send(n, 1, MPI_INTEGER, ranks, 0, comm, code)
    call MPI_Error_class(code, class, e)
    CHECK(class == MPI_ERR_RANK .and. calls == VALUE_OF(comm))
    call MPI_Comm_free(comm, e)

    call MPI_Add_error_class(class, e)
    call MPI_Add_error_code(class, code, e)
    call MPI_Add_error_string(code, 'out of tea  ', e)
    call MPI_Error_string(code, text, n, e)
    CHECK(text == 'out of tea' .and. n == 10)
  end subroutine

  subroutine note_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code, class, ierror
    call MPI_Error_class(code, class, ierror)
    CHECK(class == MPI_ERR_RANK)
    calls = VALUE_OF(comm)
  end subroutine

  subroutine generalized_request
    HANDLE(MPI_Request) :: request
    STATUS(status)
    integer :: n
    integer(AINT), volatile :: state
    calls = 0
    state = big
    call MPI_Grequest_start(query, release, cancel, state, request, e)
    call MPI_Cancel(request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    call MPI_Get_count(status, MPI_INTEGER, n, e)
    CHECK(n == 3 .and. FIELD(status, MPI_TAG) == 44 .and. calls == 11 .and. state == 0)
  end subroutine

  subroutine query(state, status, ierror)
    integer(AINT) :: state
    STATUS(status)
    integer :: ierror
    CHECK(state == big)
    FIELD(status, MPI_TAG) = 44
    call MPI_Status_set_cancelled(status, .false., ierror)
    call MPI_Status_set_elements(status, MPI_INTEGER, 3, ierror)
  end subroutine

  subroutine release(state, ierror)
    integer(AINT) :: state
    integer :: ierror
    state = state - big
    calls = calls + 1
    ierror = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, ierror)
    integer(AINT) :: state
    logical :: complete
    integer :: ierror
    if (.not. complete) calls = calls + 10
    ierror = MPI_SUCCESS
  end subroutine

  subroutine topologies
    HANDLE(MPI_Comm) :: grid, ring
    HANDLE(MPI_Group) :: world, some
    integer :: dims(2), coords(2), from, to, in, out, got(1), ranges(3, 1)
    logical :: periods(2), weighted

    call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.true., .false.], .false., grid, e)
    call MPI_Cart_get(grid, 2, dims, periods, coords, e)
    call MPI_Cart_shift(grid, 1, 1, from, to, e)
    CHECK(periods(1) .and. .not. periods(2) .and. coords(1) == rank .and. to == MPI_PROC_NULL)
    call MPI_Comm_free(grid, e)

    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [previous], MPI_UNWEIGHTED, 1, [next], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., ring, e)
    call MPI_Dist_graph_neighbors_count(ring, in, out, weighted, e)
    call MPI_Neighbor_alltoallw([rank], [1], [0_AINT], [MPI_INTEGER], got, [1], [0_AINT], [MPI_INTEGER], ring, e)
    CHECK(.not. weighted .and. got(1) == previous)
    call MPI_Comm_free(ring, e)

    ranges(:, 1) = [ranks - 1, 0, -2]
    call MPI_Comm_group(MPI_COMM_WORLD, world, e)
    call MPI_Group_range_incl(world, 1, ranges, some, e)
    call MPI_Group_translate_ranks(some, 1, [0], world, got, e)
    CHECK(got(1) == ranks - 1)
  end subroutine

  subroutine profiling
    integer :: before
    before = barriers_profiled()
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call PMPI_Barrier(MPI_COMM_WORLD, e)
    CHECK(barriers_profiled() == before + 1)
  end subroutine
end module

program cases
  use common
  implicit none
  integer :: provided
  logical :: flag

  call MPI_Initialized(flag, e)
  CHECK(.not. flag)
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, e)
  CHECK(provided >= MPI_THREAD_FUNNELED .and. provided <= MPI_THREAD_MULTIPLE)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  CHECK(ranks == 3)
  next = modulo(rank + 1, ranks)
  previous = modulo(rank - 1, ranks)

  call messages
  call buffers
  call collectives
  call strings
  call argument_lists
  call attributes
#ifndef STYLE_F08
  call old_forms
#endif
  call errors
  call generalized_request
  call topologies
  call profiling

  call MPI_Finalize(e)
  if (rank == 0) print '(a)', 'passed'
end program
