"""bindings: what users of mpi4py do, timed as timing.h times the C programs.

    mpirun -n 2 python bindings.py [NAME...]   names: pickled arrays (default: all)

The arrays need NumPy. Rank 0 prints a "row microseconds" line for each batch, and "end" after the last.
$GATE works as in timing.h. Most tests send to the right and receive from the left. Each checks its result.
"""

import os
import sys
from itertools import count

from mpi4py import MPI

BATCHES = 7
SHORTEST_BATCH = 0.004  # seconds

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
left, right = (rank - 1) % size, (rank + 1) % size
gate = os.open(f"{os.environ['GATE']}/{rank}", os.O_RDONLY) if "GATE" in os.environ else None
stamps = count(1)  # alike on all ranks, so that stale data fails the check


def require(holds, what):
    if not holds:
        print(f"rank {rank}: wrong result in {what}", file=sys.stderr, flush=True)
        world.Abort(1)


def await_turn():
    if gate is not None:
        require(os.read(gate, 1), "the wait for a turn")


def batch(step, n, steps):
    """Returns the seconds that the slowest rank took. A step returns whether its result was right."""
    world.Barrier()
    began = MPI.Wtime()
    for _ in range(steps):
        if not step(n, next(stamps)):
            require(False, step.__name__)
    return world.allreduce(MPI.Wtime() - began, op=MPI.MAX)


def measure(step, n):
    steps = 1
    for b in range(BATCHES):
        await_turn()
        while b == 0 and (batch(step, n, steps) < SHORTEST_BATCH or batch(step, n, steps) < SHORTEST_BATCH):
            steps *= 2
        batch(step, n, 1 + steps // 4)  # refills the caches after the other jobs' turns
        took = batch(step, n, steps)
        if rank == 0:
            print(f"{step.__name__.replace('_', '-')}/{n} {took / steps * 1e6:.5f}", flush=True)


def pickled():
    def send_recv(n, stamp):
        if rank == 0:
            world.send({"step": stamp, "data": bytes(n)}, right)
            return world.recv(source=left)["step"] == stamp
        message = world.recv(source=left)
        world.send(message, right)
        return message["step"] == stamp

    def isend_recv(n, stamp):
        request = world.isend((stamp, bytes(n)), right)
        got, _ = world.recv(source=MPI.ANY_SOURCE)
        request.wait()
        return got == stamp

    def bcast(n, stamp):
        root = stamp % size
        return world.bcast((stamp, bytes(n)) if rank == root else None, root)[0] == stamp

    def allgather(_, stamp):
        return world.allgather(stamp)[left] == stamp

    def allreduce(_, stamp):
        return world.allreduce(stamp) == stamp * size

    def iprobe(_, stamp):
        return not world.Iprobe(MPI.ANY_SOURCE, 99)

    def get_rank(_, stamp):
        return world.Get_rank() == rank

    measure(send_recv, 24)
    measure(send_recv, 100000)
    measure(isend_recv, 1000)
    measure(bcast, 1000)
    for step in allgather, allreduce, iprobe, get_rank:
        measure(step, 0)


def arrays():
    import numpy

    def array_sendrecv(_, stamp):
        out.fill(stamp)
        world.Sendrecv(out, right, recvbuf=into, source=left)
        return into[-1] == stamp

    def array_halo(_, stamp):
        out.fill(stamp)
        requests = [world.Irecv(into, left, 0), world.Irecv(other, right, 1)]
        requests += [world.Isend(out, right, 0), world.Isend(out, left, 1)]
        MPI.Request.Waitall(requests)
        return into[-1] == other[-1] == stamp

    def array_allreduce(_, stamp):
        out.fill(stamp)
        world.Allreduce(out, into)
        return into[-1] == stamp * size

    def put_fence(_, stamp):
        out.fill(stamp)
        window.Put(out, right)
        window.Fence()
        arrived = into[-1] == stamp
        window.Fence()
        return arrived

    for step, n in (array_sendrecv, 24), (array_sendrecv, 300000), (array_halo, 3000), (array_allreduce, 1000):
        out, into, other = numpy.zeros((3, n // 8))
        measure(step, n)
    out, into = numpy.zeros((2, 1000 // 8))
    window = MPI.Win.Create(into, comm=world)
    window.Fence()
    measure(put_fence, 1000)
    window.Free()


for group in pickled, arrays:
    if group.__name__ in sys.argv[1:] or not sys.argv[1:]:
        group()
await_turn()
if rank == 0:
    print("end", flush=True)
