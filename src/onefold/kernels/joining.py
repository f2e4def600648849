"""Join entities along links that need no further scoring."""

from onefold.kernels.jit import Array, kernel, wide
from onefold.kernels.linking import DECIDED, Forest, barred, marked_apart, root_of, unite


@kernel
def join(forest: Forest, links: Array, turn: int, absorbed: Array) -> int:
    """Follow each link in order, unless its entities may not merge. List and count the entities that were absorbed."""
    count = 0
    for at in range(len(links)):
        link = links[at]
        x, y = root_of(forest.parent, wide(link["left"])), root_of(forest.parent, wide(link["right"]))
        a, b = min(x, y), max(x, y)
        link["whole"], link["reach"], link["turn"] = link["odds"], float(forest.size[a]) * forest.size[b], 0
        if a == b:
            continue
        if barred(forest, a, b) or (link["odds"] < DECIDED and marked_apart(forest.marks, a, b)):
            link["whole"] = 0
            continue
        unite(forest, a, b)
        absorbed[count] = b
        count += 1
        link["turn"] = turn + count
    return count
