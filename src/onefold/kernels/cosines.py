"""The cosine of two values' 3-gram vectors, for many pairs."""

from onefold.kernels.jit import Array, kernel
from onefold.kernels.texts import cosine


@kernel
def cosines(starts: Array, tags: Array, weights: Array, left: Array, right: Array, out: Array) -> None:
    """A value of -1 is missing, and is like nothing."""
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        if a < 0 or b < 0 or a == b:
            out[pair] = min(a, b) >= 0
        else:
            x, y = slice(starts[a], starts[a + 1]), slice(starts[b], starts[b + 1])
            out[pair] = cosine(tags[x], weights[x], tags[y], weights[y])
