"""Repeats recorded calls, in a Python that has AddressSanitizer loaded: LIBRARY CALLS.

Each buffer gets an allocation of exactly its size, so that a read of one byte too many shows.
"""

import ctypes
import pickle
import sys
from pathlib import Path


def argument(value, alive):
    if value is None or isinstance(value, int):
        return ctypes.c_size_t(value or 0)
    if isinstance(value, list):
        words = [word for x in value for word in (argument(x, alive).value, len(x))]
        value = bytes((ctypes.c_size_t * len(words))(*words))
    alive.append(address := libc.malloc(len(value)))
    ctypes.memmove(address, value, len(value))
    return ctypes.c_size_t(address)


if __name__ == "__main__":
    libc, library = ctypes.CDLL(None), ctypes.CDLL(sys.argv[1])
    libc.malloc.restype = ctypes.c_size_t
    for function, values in pickle.loads(Path(sys.argv[2]).read_bytes()):
        alive = []
        library[function](*(argument(value, alive) for value in values))
        for address in alive:
            libc.free(ctypes.c_size_t(address))
