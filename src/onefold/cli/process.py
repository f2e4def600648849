"""Settings for a process that only runs one command. A library must not make these for its host."""

import atexit
import ctypes
import gc
import os
import platform

_MMAP_THRESHOLD = -3  # mallopt's name for it


def tune() -> None:
    """Call before Polars is imported."""
    # Importing Numba makes objects by the hundred thousand, and the collector would keep walking them.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Polars and NumPy have an allocator each. Unless both hand freed memory back, neither can use the other's.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:100,muzzy_decay_ms:0")
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 2 << 20)
