"""Ways for a Python program to wait. A comment marks each line that a report must name."""
import ctypes
import sys
import threading
import time

import mpi4py

mode = sys.argv[1]
if mode not in ("threads", "slow"):
    mpi4py.rc.thread_level = "serialized"
from mpi4py import MPI
from mpi4py.util import pkl5

world = MPI.COMM_WORLD
other = 1 - world.rank


def deadlock():
    if world.rank == 0:
        world.Recv(bytearray(1), other)  # direct
    else:
        pkl5.Intracomm(world).recv(source=other)  # through mpi4py's own Python


def listen():
    world.Recv(bytearray(1), other, 1)  # in a thread


def threads():
    threading.Thread(target=listen, daemon=True).start()
    world.Recv(bytearray(1), other, 2)  # beside a thread


def slow():
    """Correct: rank 0's thread stalls while its main thread keeps the GIL."""
    if world.rank == 0:
        listener = threading.Thread(target=listen)
        listener.start()
        time.sleep(0.1)
        ctypes.PyDLL(None).sleep(1)
        listener.join()
        print("finished")
    else:
        time.sleep(1.5)
        world.Send(b"x", other, 1)


def poll():
    while not world.Iprobe(other):  # polling
        pass


globals()[mode]()
