"""Our own 64-bit hash. Models and ids depend on it, so it never changes."""

import numpy as np

from onefold.kernels.jit import Array, inline, kernel


@inline
def mix(x: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inline
def hash_bytes(text: Array) -> np.uint64:
    """FNV-1a, mixed so that every bit is usable."""
    state = np.uint64(0xCBF29CE484222325)
    for at in range(len(text)):
        state = (state ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
    return mix(state)


@kernel
def hash_each(text: Array, lengths: Array, out: Array) -> None:
    start = 0
    for at in range(len(out)):
        out[at] = hash_bytes(text[start : start + lengths[at]])
        start += lengths[at]


@kernel
def combine(left: Array, right: Array, out: Array) -> None:
    """One hash for each ordered pair of hashes."""
    for at in range(len(out)):
        out[at] = mix(left[at] + mix(right[at] + np.uint64(0x9E3779B97F4A7C15)))


@kernel
def add_cells(hashes: Array, codes: Array, column: np.uint64, rows: Array) -> None:
    """Add one column to each row's hash. A sum does not depend on the order of the columns."""
    for row in range(len(rows)):
        if codes[row] >= 0:
            rows[row] += mix(hashes[codes[row]] ^ column)


@kernel
def number_distinct(hashes: Array, slots: Array, codes: Array, firsts: Array) -> int:
    """Number the distinct hashes in order of appearance. `slots` is all -1, and its length a power of two."""
    count, mask = 0, len(slots) - 1
    for row in range(len(hashes)):
        slot = np.int64(hashes[row]) & mask
        while slots[slot] >= 0 and hashes[slots[slot]] != hashes[row]:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[count], codes[row] = row, row, count
            count += 1
        else:
            codes[row] = codes[slots[slot]]
    return count
